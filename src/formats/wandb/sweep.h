// A W&B sweep file, as far as it bears on what runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/pipeline.h"
#include "text/python/value.h"
#include "text/yaml.h"

namespace muster::wandb {

enum class Method { kGrid, kRandom, kBayes };

struct Parameter {
  std::vector<std::string> path;  // The names of the groups around it, and then its own.
  SourceSpan span;
  std::string name;  // In the campaign, and so in the results.

  std::vector<python::Value> values;  // All different. Empty for a distribution.
  std::vector<std::string> texts;     // Of the values, in the campaign.
  std::vector<double> weights;        // Empty if the values are equally likely.

  // A distribution, in a campaign's words.
  std::string form;
  double low = 0;
  double high = 0;
  double step = 0;
  double round = 0;
  int64_t count = 0;  // In a grid: how many values the parameter has.
};

struct Metric {
  std::string name;
  Goal goal = Goal::kMin;
  std::optional<double> target;
  SourceSpan span;
};

struct Sweep {
  SourceSpan span;  // Of `method`, for what concerns the whole sweep.
  Method method = Method::kGrid;
  std::vector<Parameter> parameters;  // In the order of their paths.
  std::optional<Metric> metric;
  std::optional<Halving> hyperband;
  std::optional<int64_t> run_cap;

  std::string program;
  SourceSpan program_span;
  std::vector<std::string> command;  // With its macros.
};

// Whether `text` is a sweep file, and not a campaign with a misspelt key.
bool is_sweep(const std::string& path, std::string_view text);

// Reads all that it can, and reports the rest.
Sweep read_sweep(const yaml::Node& root, Diagnostics& diagnostics);

}  // namespace muster::wandb

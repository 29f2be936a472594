#pragma once

#include <string>
#include <vector>

#include "formats/native/description.h"
#include "text/yaml.h"

namespace muster::native {

struct ParamContext {
  const std::string& home;
  Diagnostics& diagnostics;
  std::vector<std::string>& tables;  // Gets the path of each CSV file that is read.
};

// Reads the map under `params`. Throws Mistake if `node` is no map, and reports other mistakes.
std::vector<ParamSpec> read_params(const yaml::Node& node, const ParamContext& context);

// `repeats: N` as the parameter `repeat`. Throws Mistake.
ParamSpec read_repeats(const yaml::Node& node);

// A pick's `top: N` as the parameter `muster.rank`. Throws Mistake.
ParamSpec ranks_up_to(const Text& top);

std::vector<std::string> param_forms();  // "values", "uniform" and so on.

}  // namespace muster::native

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

// Gives the random parameters their seed, and the hidden axis that they move along.
void add_samples(Description& description, const std::optional<Text>& samples,
                 const std::optional<Text>& seed, Diagnostics& diagnostics);

}  // namespace muster::native

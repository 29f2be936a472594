// The forms of a random parameter, and `samples`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/native/description.h"
#include "text/yaml.h"

namespace muster::native {

std::vector<std::string> random_forms();     // "uniform", "choice" and so on.
std::vector<std::string> random_settings();  // What may go with those, such as "step".

// `settings` are those that stand beside the form. Throws Mistake.
void read_random(const std::string& form, const yaml::Node& node,
                 const std::map<std::string, const yaml::Entry*>& settings, ParamSpec& param,
                 Diagnostics& diagnostics);

// Gives the random parameters their seed, and the hidden axis that they move along.
void add_samples(Description& description, const std::optional<Text>& samples,
                 const std::optional<Text>& seed, Diagnostics& diagnostics);

}  // namespace muster::native

// The options that campaigns and the config file pass through to the submitting command.
#pragma once

#include <string>
#include <vector>

#include "model/command.h"
#include "places/described/description.h"

namespace muster::described {

// Not an option: the hosts to avoid, with blanks between them.
inline constexpr const char* kAvoidedHosts = "avoided hosts";

// As Place::setting_key.
std::string setting_key(const Description& description, std::string_view written);

// Throws Error for a setting that only the config file can have.
std::vector<std::string> options_for(const Description& description, const Variables& settings);

}  // namespace muster::described

// The keys under `htcondor:` in a campaign and in the user's config file.
#pragma once

#include <string>
#include <string_view>

namespace muster::htcondor {

inline constexpr const char* kName = "htcondor";

// A command of a submit file, as it was written. Throws as Place::setting_key does.
std::string setting_key(std::string_view written);

}  // namespace muster::htcondor

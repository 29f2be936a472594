#pragma once

#include <string_view>

namespace muster::described {

inline constexpr std::string_view kGridEngine = "gridengine";

// As a user would write it. The manual shows the same text.
std::string_view gridengine_yaml();

}  // namespace muster::described

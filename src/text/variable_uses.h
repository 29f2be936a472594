// What shell or program text does with environment variables, as far as the text tells.
#pragma once

#include <optional>
#include <string_view>

namespace muster {

// Whether shell or program text takes the variable's value. Remarks do not count.
bool reads_variable(std::string_view text, std::string_view name);

// Where shell text gives the variable a value of its own, before it has looked at the one it got.
std::optional<size_t> overrides_variable(std::string_view text, std::string_view name);

// Whether shell text reads the variable as in ${LR:-0.1}, and so expects that it may not be set.
bool has_default_for(std::string_view text, std::string_view name);

// Whether such a variable tells of the machine, the user or the job, and is nobody's setting.
bool describes_surroundings(std::string_view name);

}  // namespace muster

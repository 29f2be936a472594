// How a submit file divides a value into words. No shell is involved.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/command.h"

namespace muster::htcondor {

// In the new syntax if `text` starts with a double quote, and else in the old. Both throw
// UsageError.
std::vector<std::string> split_arguments(std::string_view text);
Variables split_environment(std::string_view text);

// The trimmed pieces between any of `separators`, but for the empty ones.
std::vector<std::string> split_at_any(std::string_view text, std::string_view separators);

// Removes the first word from `text`, and the blanks after it. A word ends at a blank or at any of
// `ends`.
std::string_view take_word(std::string_view& text, std::string_view ends = {});

std::string_view without_quotes(std::string_view text);

// "true", "Yes", "f" and the like.
std::optional<bool> parse_boolean(std::string_view text);

}  // namespace muster::htcondor

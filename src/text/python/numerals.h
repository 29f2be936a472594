// Numbers as Python writes them, in literals and in the strings given to int() and float().
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace muster::python {

// Takes a sign, single underscores between digits, and the prefix that goes with `base`. With base
// 0 the prefix decides, as in a literal. Throws Failure for an integer that is too large.
std::optional<int64_t> read_integer(std::string_view text, int base);

// Takes underscores between digits, "inf" and "nan".
std::optional<double> read_float(std::string_view text);

}  // namespace muster::python

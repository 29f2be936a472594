// Python's format specifications: the `>8.3f` in `f'{x:>8.3f}'`. Each function throws Failure.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/python/value.h"

namespace muster::python {

// A `char` member that is '\0' was not given.
struct FormatSpec {
  std::string_view fill;  // One character, or empty for the default.
  char align = '\0';
  char sign = '\0';
  bool alternate = false;  // '#'
  bool zero_padded = false;
  size_t width = 0;
  char grouping = '\0';
  std::optional<size_t> precision;
  char type = '\0';
  size_t least_digits = 0;  // Of an integer. Only '%.3d' sets it.
};

// Removes one character from the front of `text` if it is among `choices`. Gives it, or '\0'.
char take_one_of(std::string_view& text, std::string_view choices);

// Removes a width or a precision from the front of `text`.
std::optional<size_t> take_count(std::string_view& text);

std::string format_value(const Value& value, const FormatSpec& spec);

// Python's format(), except that an empty `spec` gives the value's text().
std::string format_value(const Value& value, std::string_view spec);

// `number` with exactly `decimals` digits after the point, correctly rounded.
std::string fixed_digits(double number, size_t decimals);

}  // namespace muster::python

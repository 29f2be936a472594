#include "text/python/numerals.h"

#include <charconv>
#include <string>

#include "base/strings.h"
#include "text/python/failure.h"

namespace muster::python {
namespace {

// Drops each underscore that stands between two digits. Any other stays, and spoils the number.
std::string without_underscores(std::string_view text, bool (*counts_as_digit)(char)) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool separates = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                           counts_as_digit(text[i - 1]) && counts_as_digit(text[i + 1]);
    if (!separates) out += text[i];
  }
  return out;
}

// Zero where there is no prefix.
int base_of_prefix(std::string_view digits) {
  const std::string prefix = to_lower(digits.substr(0, 2));
  return prefix == "0x" ? 16 : prefix == "0o" ? 8 : prefix == "0b" ? 2 : 0;
}

}  // namespace

std::optional<int64_t> read_integer(std::string_view text, int base) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const int prefixed = base_of_prefix(text);
  std::string digits =
      without_underscores(text, [](char c) { return is_digit(c) || is_letter(c); });
  if (prefixed != 0 && (base == 0 || base == prefixed)) {
    base = prefixed;
    digits.erase(0, 2);
  } else if (base == 0) {
    const bool looks_octal =
        digits.starts_with('0') && digits.find_first_not_of('0') != digits.npos;
    if (looks_octal) return std::nullopt;
    base = 10;
  }
  uint64_t magnitude = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, magnitude, base);
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  if (error != std::errc() || magnitude > uint64_t{INT64_MAX} + (negative ? 1 : 0)) {
    fail("the number does not fit in a 64-bit integer", "write it as a float, as in 1e20");
  }
  return static_cast<int64_t>(negative ? -magnitude : magnitude);
}

std::optional<double> read_float(std::string_view text) {
  return parse_number(without_underscores(text, is_digit));
}

}  // namespace muster::python

#include "formats/pyyaml/scalars.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/strings.h"
#include "text/regex.h"

namespace muster::pyyaml {
namespace {

using python::Value;

// Whether `text` is one of `words`: in lower case, in upper case, or with a capital.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  const std::string lower = to_lower(text);
  if (std::ranges::count(words, lower) == 0) return false;
  const size_t second = lower[0] == '.' ? 2 : 1;
  return text.substr(second) == lower.substr(second) ||
         std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

double sexagesimal(std::string_view digits) {
  double value = 0;
  for (const std::string_view part : split(digits, ':')) {
    value = value * 60 + parse_number(part).value_or(0);
  }
  return value;
}

// Nothing if the number is too large.
std::optional<int64_t> integer_of(std::string_view digits) {
  if (digits.find(':') != std::string_view::npos) return static_cast<int64_t>(sexagesimal(digits));
  int base = digits.starts_with('0') ? 8 : 10;
  if (digits.starts_with("0x") || digits.starts_with("0b")) {
    base = digits[1] == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  int64_t value = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

}  // namespace

Value value_of(std::string_view text) {
  if (text.empty() || text == "~" || is_one_of(text, {"null"})) return {};
  if (is_one_of(text, {"true", "yes", "on"})) return Value::boolean(true);
  if (is_one_of(text, {"false", "no", "off"})) return Value::boolean(false);
  if (is_one_of(text, {".nan"})) return Value::real(NAN);

  const bool is_negative = text.starts_with('-');
  const std::string_view body = text.substr(is_negative || text.starts_with('+') ? 1 : 0);
  if (body.empty() || (!is_digit(body[0]) && body[0] != '.'))
    return Value::string(std::string(text));
  if (is_one_of(body, {".inf"})) return Value::real(is_negative ? -HUGE_VAL : HUGE_VAL);

  static const Regex integer(
      R"(\A(?:0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(?::[0-5]?[0-9]){0,8})\Z)");
  static const Regex real(R"(\A(?:[-+]?[0-9][0-9_]*\.[0-9_]*(?:[eE][-+][0-9]+)?)"
                          R"(|\.[0-9][0-9_]*(?:[eE][-+][0-9]+)?)"
                          R"(|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*)\Z)");
  const std::string digits = replace_all(std::string(body), "_", "");
  if (integer.search(body)) {
    if (const auto value = integer_of(digits))
      return Value::integer(is_negative ? -*value : *value);
  } else if (real.search(text)) {
    return Value::real(is_negative ? -sexagesimal(digits) : sexagesimal(digits));
  }
  return Value::string(std::string(text));
}

}  // namespace muster::pyyaml

#include "text/python/format_spec.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/budget.h"
#include "text/python/containers.h"
#include "text/python/failure.h"

namespace muster::python {
namespace {

constexpr std::string_view kAlignments = "<>^=";
constexpr size_t kMostDecimals = 400;

FormatSpec parse_spec(std::string_view text) {
  FormatSpec spec;
  std::string_view rest = text;
  const std::string_view first = take_character_bytes(rest);
  if (!rest.empty() && is_one_of(rest.front(), kAlignments)) {
    spec.fill = first;
  } else {
    rest = text;
  }
  spec.align = take_one_of(rest, kAlignments);
  spec.sign = take_one_of(rest, "+- ");
  spec.alternate = take_one_of(rest, "#") != '\0';
  spec.zero_padded = take_one_of(rest, "0") != '\0';
  spec.width = take_count(rest).value_or(0);
  spec.grouping = take_one_of(rest, ",_");
  const bool has_point = take_one_of(rest, ".") != '\0';
  if (has_point) spec.precision = take_count(rest);
  spec.type = take_one_of(rest, "bcdeEfFgGosxX%");
  if (!rest.empty() || (has_point && !spec.precision)) {
    fail(fmt::format("'{}' is not a format", excerpt(text)), "formats look like .3f, 04d or >10");
  }
  return spec;
}

[[noreturn]] void fail_mismatch(const Value& value) {
  std::string hint = "convert it with str() first";
  if (value.is_string()) hint = "if it holds a number, convert it with int() or float() first";
  if (value.is_number()) hint = "an integer takes formats such as 04d, and a float .3f or .2e";
  fail(fmt::format("this format does not apply to {}", value.type_name()), hint);
}

std::string_view fill_of(const FormatSpec& spec) {
  if (!spec.fill.empty()) return spec.fill;
  return spec.zero_padded ? "0" : " ";
}

// `prefix` is what stays left of the padding under '=': a sign, and a base such as "0x".
std::string padded(std::string_view prefix, std::string_view body, char align,
                   const FormatSpec& spec) {
  const size_t missing = spec.width - std::min(spec.width, prefix.size() + count_characters(body));
  const size_t before = align == '<' ? 0 : align == '^' ? missing / 2 : missing;
  const std::string_view fill = fill_of(spec);
  std::string out(align == '=' ? prefix : "");
  for (size_t i = 0; i < before; ++i) out += fill;
  out.append(align == '=' ? "" : prefix).append(body);
  for (size_t i = before; i < missing; ++i) out += fill;
  return out;
}

// Separates the groups of `digits`, and adds zeros in front until the result is `width` long.
std::string grouped(std::string_view digits, char separator, size_t group, size_t width) {
  std::string out;
  for (size_t i = 0; i < digits.size() || out.size() < width; ++i) {
    if (i > 0 && i % group == 0) out += separator;
    out += i < digits.size() ? digits[digits.size() - 1 - i] : '0';
  }
  std::reverse(out.begin(), out.end());
  return out;
}

struct Numeral {
  bool negative = false;
  std::string base;   // "0x"
  std::string whole;  // The digits that are grouped.
  std::string tail;   // A fraction, an exponent, "inf", "%".
};

std::string lay_out(Numeral numeral, const FormatSpec& spec) {
  std::string prefix = numeral.negative   ? "-"
                       : spec.sign == '+' ? "+"
                       : spec.sign == ' ' ? " "
                                          : "";
  prefix += numeral.base;
  const char align = spec.align != '\0' ? spec.align : spec.zero_padded ? '=' : '>';
  if (spec.grouping != '\0' && !numeral.whole.empty()) {
    const size_t others = std::min(spec.width, prefix.size() + numeral.tail.size());
    const size_t width = align == '=' && fill_of(spec) == "0" ? spec.width - others : 0;
    numeral.whole =
        grouped(numeral.whole, spec.grouping, is_one_of(spec.type, "boxX") ? 4 : 3, width);
  }
  std::string body = numeral.whole + numeral.tail;
  if (is_one_of(spec.type, "EFGX")) {
    for (char& c : body) c = is_letter(c) ? static_cast<char>(c & ~0x20) : c;
  }
  return padded(prefix, body, align, spec);
}

std::string float_digits(double number, std::chars_format style, size_t decimals) {
  if (decimals > kMostDecimals) {
    fail("the precision is too large", "the limit is " + count_of(kMostDecimals, "digit"));
  }
  std::array<char, kMostDecimals + 320> buffer;  // The largest float has 309 digits.
  const auto written = std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, style,
                                     static_cast<int>(decimals));
  return {buffer.data(), written.ptr};
}

// The type 'g', and a precision without a type, which keeps a digit after the point.
std::string general_digits(double magnitude, const FormatSpec& spec) {
  const auto significant = static_cast<int64_t>(std::max<size_t>(1, spec.precision.value_or(6)));
  const bool keeps_point = spec.type == '\0';
  std::string digits = float_digits(magnitude, std::chars_format::scientific, significant - 1);
  std::string suffix = digits.substr(digits.find('e'));
  digits.resize(digits.size() - suffix.size());
  const int64_t exponent = std::stoi(suffix.substr(1));
  if (exponent >= -4 && exponent < significant - (keeps_point ? 1 : 0)) {
    digits = fixed_digits(magnitude, significant - 1 - exponent);
    suffix.clear();
  }
  if (!spec.alternate && is_one_of('.', digits)) {
    digits.resize(digits.find_last_not_of('0') + 1);
    if (digits.back() == '.' && keeps_point && suffix.empty()) digits += '0';
    if (digits.back() == '.') digits.pop_back();
  }
  return digits + suffix;
}

std::string magnitude_digits(double magnitude, const FormatSpec& spec) {
  const size_t decimals = spec.precision.value_or(6);
  if (!std::isfinite(magnitude) || (spec.type == '\0' && !spec.precision)) {
    return Value::real(magnitude).repr();
  }
  if (is_one_of(spec.type, "fF%")) return fixed_digits(magnitude, decimals);
  if (is_one_of(spec.type, "eE")) {
    return float_digits(magnitude, std::chars_format::scientific, decimals);
  }
  return general_digits(magnitude, spec);
}

std::string format_float(double number, const FormatSpec& spec) {
  const double magnitude = std::abs(number) * (spec.type == '%' ? 100 : 1);
  const std::string digits = magnitude_digits(magnitude, spec);
  const size_t whole = std::min(digits.find_first_not_of("0123456789"), digits.size());
  Numeral numeral{.negative = std::signbit(number) && !std::isnan(number),
                  .whole = digits.substr(0, whole),
                  .tail = digits.substr(whole)};
  if (spec.alternate && whole > 0 && !numeral.tail.starts_with('.')) numeral.tail.insert(0, ".");
  if (spec.type == '%') numeral.tail += '%';
  return lay_out(std::move(numeral), spec);
}

std::string format_integer(const Value& value, const FormatSpec& spec) {
  const int64_t number = value.as_integer();
  const int base = spec.type == 'b'             ? 2
                   : spec.type == 'o'           ? 8
                   : is_one_of(spec.type, "xX") ? 16
                                                : 10;
  if (spec.precision || (spec.grouping == ',' && base != 10)) fail_mismatch(value);
  const auto bits = static_cast<uint64_t>(number);
  std::array<char, 64> buffer{};
  const auto written =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), number < 0 ? -bits : bits, base);
  Numeral numeral{.negative = number < 0, .whole = {buffer.data(), written.ptr}};
  numeral.whole.insert(0, spec.least_digits - std::min(spec.least_digits, numeral.whole.size()),
                       '0');
  if (spec.alternate && base != 10) numeral.base = {'0', spec.type};
  return lay_out(std::move(numeral), spec);
}

std::string format_character(const Value& code, const FormatSpec& spec) {
  if (spec.precision || spec.sign != '\0' || spec.alternate || spec.grouping != '\0') {
    fail_mismatch(code);
  }
  if (code.as_integer() < 0 || code.as_integer() > 0x10FFFF) {
    fail(fmt::format("{} is not the code of a character", code.as_integer()));
  }
  Numeral numeral;
  append_utf8(numeral.whole, static_cast<char32_t>(code.as_integer()));
  return lay_out(std::move(numeral), spec);
}

std::string format_string(const Value& value, const FormatSpec& spec) {
  if (spec.sign != '\0' || spec.alternate || spec.grouping != '\0' || spec.align == '=') {
    fail_mismatch(value);
  }
  std::string_view text = value.as_string();
  if (spec.precision) {
    std::string_view rest = text;
    for (size_t i = 0; i < *spec.precision && !rest.empty(); ++i) take_character(rest);
    text.remove_suffix(rest.size());
  }
  return padded("", text, spec.align != '\0' ? spec.align : '<', spec);
}

}  // namespace

char take_one_of(std::string_view& text, std::string_view choices) {
  if (text.empty() || !is_one_of(text.front(), choices)) return '\0';
  const char taken = text.front();
  text.remove_prefix(1);
  return taken;
}

std::optional<size_t> take_count(std::string_view& text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  size_t count = 0;
  for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) {
    count = 10 * count + static_cast<size_t>(text.front() - '0');
    check_text_length(count);
  }
  return count;
}

std::string format_value(const Value& value, const FormatSpec& spec) {
  const auto type_among = [&](std::string_view types) {
    return spec.type == '\0' || is_one_of(spec.type, types);
  };
  if (value.is_string() && type_among("s")) return format_string(value, spec);
  if (value.is_integral() && type_among("bdoxX")) return format_integer(value, spec);
  if (value.is_integral() && spec.type == 'c') return format_character(value, spec);
  if (value.is_number() && type_among("eEfFgG%")) return format_float(value.as_float(), spec);
  fail_mismatch(value);
}

std::string format_value(const Value& value, std::string_view spec) {
  return spec.empty() ? value.text() : format_value(value, parse_spec(spec));
}

std::string fixed_digits(double number, size_t decimals) {
  return float_digits(number, std::chars_format::fixed, decimals);
}

}  // namespace muster::python

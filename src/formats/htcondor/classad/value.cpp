#include "formats/htcondor/classad/value.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/htcondor/classad/expression.h"

namespace muster::classad {
namespace {

std::string real_literal(double number) {
  if (std::isnan(number)) return "real(\"NaN\")";
  if (std::isinf(number)) return number > 0 ? "real(\"INF\")" : "real(\"-INF\")";
  const std::string digits = fmt::format("{}", number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

std::optional<bool> Value::truth() const {
  const auto value = number();
  return value ? std::optional(*value != 0) : std::nullopt;
}

std::optional<int64_t> Value::whole_number() const {
  constexpr double kLimit = 9.2e18;
  if (const int64_t* whole = as_integer()) return *whole;
  const auto value = number();
  if (!value || !(std::abs(*value) < kLimit)) return std::nullopt;
  return static_cast<int64_t>(*value);
}

std::optional<double> Value::number() const {
  if (const bool* flag = as_boolean()) return *flag ? 1 : 0;
  if (const int64_t* whole = as_integer()) return static_cast<double>(*whole);
  if (const double* fraction = as_real()) return *fraction;
  return std::nullopt;
}

std::string Value::literal() const {
  if (const bool* flag = as_boolean()) return *flag ? "true" : "false";
  if (const int64_t* whole = as_integer()) return std::to_string(*whole);
  if (const double* fraction = as_real()) return real_literal(*fraction);
  if (const std::string* characters = as_string()) {
    return fmt::format("\"{}\"", replace_all(*characters, "\"", "\\\""));
  }
  std::vector<std::string> parts;
  if (const List* items = as_list()) {
    for (const Value& item : *items) parts.push_back(item.literal());
    return fmt::format("{{ {} }}", join(parts, ","));
  }
  if (const Ad* ad = as_record()) {
    for (const auto& [name, expression] : ad->attributes()) {
      parts.push_back(fmt::format("{} = {}", name, expression->text()));
    }
    return fmt::format("[ {} ]", join(parts, "; "));
  }
  return is_error() ? "error" : "undefined";
}

std::string Value::text() const {
  if (const std::string* characters = as_string()) return *characters;
  const double* fraction = as_real();
  if (fraction == nullptr || *fraction == 0 || !std::isfinite(*fraction)) return literal();
  return fmt::format("{:.15E}", *fraction);
}

int compare_ignoring_case(std::string_view a, std::string_view b) {
  const auto fold = [](char c) -> int {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : static_cast<unsigned char>(c);
  };
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (const int difference = fold(a[i]) - fold(b[i]); difference != 0) return difference;
  }
  return a.size() == b.size() ? 0 : a.size() < b.size() ? -1 : 1;
}

bool has_name(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const auto& other) { return is_same_name(name, other); });
}

}  // namespace muster::classad

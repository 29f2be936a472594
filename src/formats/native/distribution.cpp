#include "formats/native/distribution.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/native/bindings.h"

namespace muster::native {

using python::Value;

Value Distribution::value_of(double number) const {
  if (std::isnan(number)) return Value::from_plain("null");
  if (dimension.is_category()) return choices[static_cast<size_t>(number)];
  const auto choice = std::ranges::find(choices, number, finite_number_in);
  if (choice != choices.end()) return *choice;
  if (number == std::floor(number) && std::abs(number) < 1e15)
    return Value::integer(static_cast<int64_t>(number));
  return Value::from_plain(Value::real(number).text());
}

double Distribution::number_of(const Value& value) const {
  if (!dimension.is_category()) return finite_number_in(value).value_or(NAN);
  // 0.10 is the choice 0.1, unless both are there.
  const std::string text = text_of(value);
  auto choice = std::ranges::find(choices, text, text_of);
  if (choice == choices.end()) {
    choice = std::ranges::find_if(choices, [&](const Value& other) {
      return other.repr() == value.repr() ||
             (finite_number_in(value) && finite_number_in(value) == finite_number_in(other));
    });
  }
  return choice != choices.end() ? static_cast<double>(choice - choices.begin()) : -1;
}

search::Dimension categories(size_t count, std::vector<double> weights) {
  search::Dimension dimension{.law = search::Dimension::Law::kCategory,
                              .levels = std::vector<double>(count),
                              .weights = std::move(weights)};
  std::iota(dimension.levels.begin(), dimension.levels.end(), 0);
  return dimension;
}

const Value* name_of_map(const Value& value) {
  return value.is_dict() ? value.lookup(Value::string("name")) : nullptr;
}

std::optional<double> finite_number_in(const Value& value) {
  const bool is_finite =
      value.is_number() && value.type() != Value::Type::kBool && std::isfinite(value.as_float());
  return is_finite ? std::optional(value.as_float()) : std::nullopt;
}

}  // namespace muster::native

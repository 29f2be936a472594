#include "formats/jube/tally.h"

#include <cmath>

#include "base/strings.h"
#include "text/python/value.h"

namespace muster::jube {
namespace {

Cell real(double value) { return {python::Value::real(value).text(), Type::kFloat}; }
Cell whole(long double value) { return {fmt::format("{:.0f}", value + 0.0L), Type::kInt}; }

}  // namespace

std::optional<Cell> Cell::of(std::string_view text, Type type) {
  if (type == Type::kString) return Cell{std::string(text)};
  if (const auto integer = type == Type::kInt ? parse_integer(trim(text)) : std::nullopt) {
    return Cell{std::to_string(*integer), type};
  }
  const auto number = parse_number(trim(text));
  if (!number) return std::nullopt;
  return type == Type::kInt && std::isfinite(*number) ? whole(std::trunc(*number)) : real(*number);
}

void Tally::add(std::string_view text) {
  if (pattern_->type != Type::kString) {
    const auto number = parse_number(trim(text));
    if (!number) {
      if (first_mistyped_.empty()) first_mistyped_ = text;
      return;
    }
    const double value = pattern_->type == Type::kInt ? std::trunc(*number) : *number;
    if (count_ == 0 || value < min_) std::tie(min_, least_) = std::tie(value, text);
    if (count_ == 0 || value > max_) std::tie(max_, greatest_) = std::tie(value, text);
    sum_ += value;
    squares_ += value * value;
    const long double distance = value - mean_;
    mean_ += distance / static_cast<long double>(count_ + 1);
    squared_distances_ += distance * (value - mean_);
    if (pattern_->type == Type::kInt) {
      const auto integer = parse_integer(trim(text));
      const long double exact = integer ? static_cast<long double>(*integer) : value;
      whole_sum_ += exact;
      whole_squares_ += exact * exact;
    }
  }
  if (count_++ == 0) first_ = text;
  last_ = text;
}

void Tally::write(Cells& cells) const {
  if (count_ == 0) return write_default(cells);
  const std::string& name = pattern_->name;
  const auto typed = [&](const std::string& text) {
    return Cell::of(text, pattern_->type).value_or(Cell());
  };
  cells[name] = cells[name + "_first"] = typed(first_);
  cells[name + "_last"] = typed(last_);
  cells[name + "_cnt"] = whole(count_);
  if (pattern_->type == Type::kString) return;

  const bool is_whole = pattern_->type == Type::kInt;
  const auto count = static_cast<double>(count_);
  cells[name + "_min"] = typed(least_);
  cells[name + "_max"] = typed(greatest_);
  cells[name + "_sum"] = is_whole ? whole(whole_sum_) : real(sum_);
  cells[name + "_sum2"] = is_whole ? whole(whole_squares_) : real(squares_);
  cells[name + "_avg"] = real(sum_ / count);
  cells[name + "_std"] = real(count_ == 1 ? 0 : deviation());
}

// A table should equal JUBE's to the last digit. But JUBE's figure, from the sum of squares, is
// mostly rounding error where the values are large beside their spread.
double Tally::deviation() const {
  constexpr double kTolerance = 1e-9;
  const auto count = static_cast<double>(count_);
  const double as_in_jube = std::sqrt(std::abs(squares_ - sum_ * sum_ / count) / (count - 1));
  const auto accurate = static_cast<double>(std::sqrt(squared_distances_ / (count - 1)));
  return std::abs(as_in_jube - accurate) <= kTolerance * accurate ? as_in_jube : accurate;
}

void Tally::write_default(Cells& cells) const {
  if (!pattern_->fallback) return;
  const Cell value = Cell::lenient(*pattern_->fallback, pattern_->type);
  cells[pattern_->name] = value;
  for (const std::string_view statistic : kStatistics) {
    cells[pattern_->name + std::string(statistic)] = statistic == "_cnt" ? whole(0) : value;
  }
}

}  // namespace muster::jube

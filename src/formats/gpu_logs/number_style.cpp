#include "formats/gpu_logs/number_style.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

// "9 000" of "9 000 MiB". Empty for a time of day.
std::string_view number_in(std::string_view cell) {
  if (cell.find(':') != std::string_view::npos) return {};
  return trim(cell.substr(0, cell.find_first_not_of("0123456789-.,' ")));
}

// Whether the column holds memory in MiB or traffic in bytes, which are usually whole numbers.
bool is_usually_whole(const Column& column, std::string_view unit) {
  const bool is_size = column.quantity == kMemoryUsed || column.quantity == kMemoryFree ||
                       column.quantity == kMemoryTotal || column.quantity >= kHostMemory;
  return is_size && column.scale <= 1 && !to_lower(trim(unit)).starts_with('g');
}

}  // namespace

// Whether `cell` can be parsed as it is: with a logger's separators, a point is a decimal point.
bool NumberStyle::is_as_logged(std::string_view cell) const {
  if (separator_ != ',' && separator_ != ' ') return false;
  const auto end = std::ranges::find_if(cell, [](char c) { return !is_digit(c) && c != '.'; });
  return cell.end() - end < 2 || !is_digit(end[1]);
}

void NumberStyle::observe(const Column& column, std::string_view cell) {
  if (shown_ || !is_measured(column.quantity) || is_as_logged(cell)) return;
  const std::string_view number = number_in(cell);
  if (number.find_first_of(".,") == std::string_view::npos) return;
  shown_ = Numeral::of(number).shown_mark();
  if (!shown_ || guessed_.value_or(*shown_) == shown_) return;
  throw Error(fmt::format("{}, but '{}' has the other decimal mark", guess_.value(), number),
              "save the log without thousands separators");
}

double NumberStyle::read(const Column& column, std::string_view cell) {
  if (is_as_logged(cell)) return parse_cell(column, cell);
  const std::string_view number = number_in(cell);
  const Numeral numeral = Numeral::of(number);
  if (!numeral.is_number()) {
    if (column.quantity != kTime || cell.find(',') == std::string_view::npos)
      return parse_cell(column, cell);
    return parse_cell(column, replace_all(std::string(cell), ",", "."));  // 12:23:29,950
  }
  const std::string unit(cell.substr(number.size()));
  if (numeral.is_ambiguous() && !shown_ && !guessed_) guess(column, number, unit);
  const DecimalMark mark = shown_.value_or(guessed_.value_or(DecimalMark::kPoint));
  return parse_cell(column, numeral.plain(mark) + unit);
}

void NumberStyle::guess(const Column& column, std::string_view number, std::string_view unit) {
  const bool has_comma = number.find(',') != std::string_view::npos;
  if (!has_comma && separator_ == '\t') return;
  const bool has_thousands = is_usually_whole(column, unit);
  guessed_ = has_comma == has_thousands ? DecimalMark::kPoint : DecimalMark::kComma;
  guess_ = fmt::format("'{}' is read as {}", number, Numeral::of(number).plain(*guessed_));
}

}  // namespace muster::gpu_logs

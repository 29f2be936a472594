// The CSV files of Lightning, Keras and Ultralytics, and those that people write like them.

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "metrics/logs/line_parser.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/table_rows.h"
#include "model/goal.h"
#include "text/csv_cells.h"

namespace muster::logs {
namespace {

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  for (;; line.remove_prefix(1)) {
    cells.push_back(csv::take_cell(line, separator).content());
    if (line.empty()) return cells;
  }
}

bool has_number(const std::vector<std::string_view>& cells) {
  return std::ranges::any_of(cells, [](auto cell) { return parse_number(cell).has_value(); });
}

class TableParser : public LineParser {
 private:
  void take_line(std::string_view text, ScalarSink& sink) override {
    const TableRows::Line line = rows_.take(text);
    if (!line.fault.empty()) note_bad_line(line.fault, sink);
    if (line.row) add_row(*line.row, place_of(*line.row), sink);
  }

  // Python's csv module ends every line, the last one too, and by default with CRLF.
  bool is_whole(std::string_view /*line*/, LogEnd end) const override {
    return end == LogEnd::kWhole && !has_carriage_returns();
  }

  TableRows rows_;
};

}  // namespace

bool TableRows::take_header(std::string_view line) {
  const char separator = std::ranges::max(std::string_view(",;\t|"), {},
                                          [&](char c) { return std::ranges::count(line, c); });
  const std::vector<std::string_view> names = cells_of(line, separator);
  const bool has_header = std::ranges::any_of(header_, is_counter) || has_rows_;
  if (has_number(names) || (has_header && std::ranges::none_of(names, is_counter))) return false;
  header_.assign(names.begin(), names.end());
  separator_ = separator;
  return true;
}

TableRows::Line TableRows::take(std::string_view text) {
  const std::vector<std::string_view> cells = cells_of(text, separator_);
  if (std::ranges::all_of(cells, &std::string_view::empty)) return {};
  if (!has_number(cells) && take_header(text)) return {};
  if (cells.size() != header_.size()) {
    return {.fault = fmt::format("{} for {}", count_of(std::ssize(cells), "cell"),
                                 count_of(std::ssize(header_), "column"))};
  }
  has_rows_ = true;
  Line line;
  Row& row = line.row.emplace();
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    const std::optional<double> number = parse_number(cells[i]);
    row.push_back({header_[i], number, std::string(number ? "" : cells[i])});
    if (!number && std::ranges::any_of(cells[i], is_digit) &&
        (is_counter(header_[i]) || known_goal(header_[i]))) {
      line.fault = fmt::format("'{}', which is not a number,", ellipsize(printable(cells[i]), 40));
    }
  }
  return line;
}

std::unique_ptr<LogParser> table_parser() { return std::make_unique<TableParser>(); }

}  // namespace muster::logs

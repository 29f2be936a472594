#include "report/result_formats.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "report/number_column.h"
#include "report/table.h"
#include "text/csv.h"
#include "text/json.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;

constexpr size_t kWidestParam = 60;

bool varies(const Results& results, size_t column) {
  const std::string* first = nullptr;
  for (const ResultRow& row : results.rows()) {
    const auto* text = std::get_if<std::string>(&row[column]);
    if (text != nullptr && first != nullptr && *text != *first) return true;
    if (text != nullptr) first = text;
  }
  return false;
}

// With few rows, as after a selection, even what they share tells which they are.
std::vector<size_t> table_columns(const Results& results, bool with_usage) {
  std::vector<size_t> order = results.column_order();
  const auto is_param = [&](size_t column) {
    return results.columns()[column].source == Source::kParam;
  };
  const bool has_few_params =
      std::ranges::count_if(order, is_param) <= 4 || results.rows().size() == 1;
  std::erase_if(order, [&](size_t column) {
    if (results.columns()[column].source == Source::kUsage) return !with_usage;
    return column == Results::kStep || column == Results::kStale || column == Results::kDir ||
           (is_param(column) && !has_few_params && !varies(results, column));
  });
  return order;
}

Cell table_cell(const ResultRow& row, size_t column, const NumberColumn& numbers) {
  const ResultValue& value = row[column];
  if (std::holds_alternative<Missing>(value)) return {std::string("-"), Ink::kDim};
  if (std::holds_alternative<bool>(value)) return std::get<bool>(value) ? "yes" : "";
  if (const auto* number = std::get_if<double>(&value)) {
    return column == Results::kSeconds ? fmt::format("{:.2f}", *number) : numbers.format(*number);
  }
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return {};
  if (column != Results::kState) return ellipsize(printable(*text), kWidestParam);
  if (std::get<bool>(row[Results::kStale])) return {*text + " (stale)", Ink::kYellow};
  return {*text, ink_of(parse_state(*text).value_or(State::kPending))};
}

Table empty_table(const Results& results, const std::vector<size_t>& order, size_t step) {
  Table table;
  for (const size_t place : order) {
    const ResultColumn& column = results.columns()[place];
    const bool is_number = column.source == Source::kMetric || column.source == Source::kUsage ||
                           place == Results::kId || place == Results::kSeconds;
    const auto unit = column.units.find(step);
    table.add_column(unit == column.units.end() ? column.name
                                                : fmt::format("{} [{}]", column.name, unit->second),
                     is_number ? Table::Align::kRight : Table::Align::kLeft);
  }
  return table;
}

std::string csv_cell(const ResultValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return csv_field(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return "";
  return std::isfinite(*number) ? json_number(*number) : format_metric(*number);
}

}  // namespace

void write_tables(const Results& results, bool with_usage, const Style& style, Output& output) {
  const std::vector<size_t> order = table_columns(results, with_usage);
  std::vector<Table> tables;
  while (tables.size() < results.steps().size()) {
    tables.push_back(empty_table(results, order, tables.size()));
  }
  std::vector numbers(tables.size(), std::vector<NumberColumn>(results.columns().size()));
  for (const ResultRow& row : results.rows()) {
    for (const size_t column : order) {
      if (const auto* number = std::get_if<double>(&row[column])) {
        numbers[row.step][column].add(*number);
      }
    }
  }
  for (const ResultRow& row : results.rows()) {
    std::vector<Cell> cells;
    cells.reserve(order.size());
    for (const size_t column : order) {
      cells.push_back(table_cell(row, column, numbers[row.step][column]));
    }
    tables[row.step].add_row(std::move(cells));
  }
  bool is_first = true;
  for (size_t step = 0; step < tables.size(); ++step) {
    if (tables[step].row_count() == 0) continue;
    if (!std::exchange(is_first, false)) output.write("\n");
    if (tables.size() > 1) output.write(style.paint(Ink::kCyan, results.steps()[step]) + "\n");
    output.write(tables[step].render(style));
  }
}

void write_csv(const Results& results, Output& output) {
  const std::vector<size_t> order = results.column_order();
  const auto write_line = [&](const auto& field_of) {
    std::vector<std::string> fields;
    std::ranges::transform(order, std::back_inserter(fields), field_of);
    output.write(join(fields, ",") + "\n");
  };
  write_line([&](size_t column) { return csv_field(results.columns()[column].name); });
  for (const ResultRow& row : results.rows()) {
    write_line([&](size_t column) { return csv_cell(row[column]); });
  }
}

void write_json(const Results& results, Output& output) {
  const std::vector<size_t> order = results.column_order();
  JsonWriter json(output.text());
  json.begin_array();
  for (const ResultRow& row : results.rows()) {
    json.begin_object();
    for (const size_t column : order) {
      const ResultValue& value = row[column];
      if (std::holds_alternative<std::monostate>(value)) continue;
      json.key(results.columns()[column].name);
      if (std::holds_alternative<Missing>(value)) json.null();
      if (const auto* text = std::get_if<std::string>(&value)) json.string(*text);
      if (const auto* number = std::get_if<double>(&value)) json.number(*number);
      if (const auto* flag = std::get_if<bool>(&value)) json.boolean(*flag);
    }
    json.end_object();
    output.pass_on();
  }
  json.end_array();
  output.write("\n");
}

}  // namespace muster

#include "view/results/formats.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "text/csv.h"
#include "view/text/style.h"

namespace muster {

std::string csv_cell(const ResultValue& value) {
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return csv_field(text_in(value));
  return std::isfinite(*number) ? json_number(*number) : format_metric(*number);
}

void write_csv(const Results& results, const Places& columns, Output& output) {
  const auto write_line = [&](const auto& field_of) {
    std::vector<std::string> fields;
    std::ranges::transform(columns, std::back_inserter(fields), field_of);
    output.write(join(fields, ",") + "\n");
  };
  write_line([&](size_t column) { return csv_field(results.columns[column].name); });
  for (const ResultRow& row : results.rows) {
    write_line([&](size_t column) { return csv_cell(row[column]); });
  }
}

void write_measurement(JsonWriter& json, double value) {
  std::isfinite(value) ? json.number(value) : json.string(format_metric(value));
}

void write_value(JsonWriter& json, const ResultValue& value) {
  if (std::holds_alternative<Missing>(value)) json.null();
  if (const auto* text = text_if_any(value)) json.string(*text);
  if (const auto* number = std::get_if<double>(&value)) write_measurement(json, *number);
  if (const auto* flag = std::get_if<bool>(&value)) json.boolean(*flag);
}

void write_json(const Results& results, const Places& columns, Output& output) {
  JsonWriter json(output.text());
  json.begin_array();
  for (const ResultRow& row : results.rows) {
    json.begin_object();
    for (const size_t column : columns) {
      if (!row.has(column)) continue;
      write_value(json.key(results.columns[column].name), row[column]);
    }
    json.end_object();
    output.pass_on();
  }
  json.end_array();
  output.write("\n");
}

}  // namespace muster

// Logs that are rows of named values, whether CSV, JSON or a printed dict.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/logs/scalars.h"
#include "text/json.h"

namespace muster::logs {

struct Field {
  std::string name;
  std::optional<double> number;
  std::string text;  // Of a value that is no number.
};

using Row = std::vector<Field>;

// Adds the numbers and strings in `value`. Nested keys are joined with dots.
void flatten(const std::string& name, const Json& value, Row& row);
std::optional<Row> json_row(std::string_view line);  // If the line is one object.

bool is_counter(std::string_view name);  // "step", "Epoch"
bool is_split(std::string_view name);    // "split", "phase"
Place place_of(const Row& row);

// Whether a number in the row is called like a loss or a score.
bool names_a_metric(const Row& row);

// Gives the row's numbers to `sink`, but for its counter and its time stamp. In a row that says
// `split: val`, `loss` becomes `val/loss`; and `name: loss, value: 1` is the `loss` 1.
void add_row(const Row& row, Place place, ScalarSink& sink);

}  // namespace muster::logs

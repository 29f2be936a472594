#include "view/results/curve_rows.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/strings.h"
#include "text/csv.h"
#include "view/results/formats.h"
#include "view/results/sheets.h"

namespace muster {
namespace {

constexpr int64_t kMostRowsForPeople = 100'000;

}  // namespace

CurveRows::CurveRows(const Results& results, std::string format, Output& output)
    : results_(results),
      format_(std::move(format)),
      output_(output),
      json_(output.text()),
      columns_{Results::kId, Results::kStep} {
  for (const size_t place : results.column_order()) {
    if (results.columns[place].source == ResultColumn::Source::kParam) columns_.push_back(place);
  }
  for (const size_t place : columns_) names_.push_back(results.columns[place].name);
  for (const std::string& name : std::vector<std::string>{"metric", "x", "value"})
    names_.push_back(std::ranges::count(names_, name) > 0 ? "muster." + name : name);

  if (format_ == "json") json_.begin_array();
  if (format_ == "csv") {
    std::vector<std::string> fields;
    std::ranges::transform(names_, std::back_inserter(fields), csv_field);
    output_.write(join(fields, ",") + "\n");
  }
  kept_.steps = results.steps;
  for (const std::string& name : std::span(names_).subspan(2))
    kept_.columns.push_back({name, ResultColumn::Source::kParam});
}

void CurveRows::add(const ResultRow& task, const std::string& metric, std::span<const double> xs,
                    std::span<const double> values) {
  std::string start;
  for (const size_t place : columns_) start += csv_cell(task[place]) + ",";
  start += csv_field(metric) + ",";
  for (size_t i = 0; i < values.size(); ++i, ++count_) {
    const double x = xs.empty() ? static_cast<double>(i + 1) : xs[i];
    if (format_ == "csv") {
      output_.write(start + csv_cell(x) + "," + csv_cell(values[i]) + "\n");
    } else if (format_ == "json") {
      add_json(task, metric, x, values[i]);
    } else if (count_ < kMostRowsForPeople) {
      ResultRow& row =
          kept_.rows.emplace_back(ResultRow{task.step, task.state, {task[Results::kId]}});
      size_t place = Results::kDir;
      for (const size_t column : std::span(columns_).subspan(2)) {
        if (++place; task.has(column)) row.set(place, task[column]);
      }
      row.set(++place, metric);
      row.set(++place, json_number(x));
      row.set(++place, format_metric(values[i]));
    } else {
      throw UsageError(
          fmt::format("the curves have more than {} values, which is too many for a table",
                      with_commas(kMostRowsForPeople)),
          "use --format csv, or choose some with --columns or --where");
    }
  }
}

void CurveRows::add_json(const ResultRow& task, const std::string& metric, double x, double value) {
  json_.begin_object();
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (task.has(columns_[i])) write_value(json_.key(names_[i]), task[columns_[i]]);
  }
  const auto own = std::span(names_).last(3);
  json_.key(own[0]).string(metric).key(own[1]).number(x);
  write_measurement(json_.key(own[2]), value);
  json_.end_object();
  output_.pass_on();
}

std::string CurveRows::types_json(const ColumnTypes& types) const {
  return types.json_of(results_, columns_, std::span(names_).last(1));
}

void CurveRows::finish() {
  if (format_ == "json") {
    json_.end_array();
    output_.write("\n");
  } else if (format_ != "csv") {
    Places columns(kept_.columns.size() - Results::kDir);
    std::iota(columns.begin(), columns.end(), size_t{Results::kDir});
    columns.front() = Results::kId;
    output_.write(sheets_text(sheets_of(kept_, columns), format_, Style::of(STDOUT_FILENO)));
  }
  output_.flush();
}

}  // namespace muster

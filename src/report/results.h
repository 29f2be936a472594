// A run's results: a row for each task, with its parameters and metrics.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/task_record.h"

namespace muster {

struct ResultColumn {
  enum class Source { kMuster, kParam, kMetric, kUsage };

  std::string name;
  Source source = Source::kMuster;
  std::map<size_t, std::string> units;  // By step: two may measure one name differently.
};

// A parameter is text, as it was typed. A column that a task does not have is empty; a metric that
// it should have reported and did not is missing.
struct Missing {};
using ResultValue = std::variant<std::monostate, Missing, std::string, double, bool>;

struct ResultRow {
  size_t step = 0;                  // A place in Results::steps().
  std::vector<ResultValue> values;  // By column. It may be shorter than the list of columns.

  const ResultValue& operator[](size_t column) const;
};

class Results {
 public:
  // The columns that every run has, by their place.
  enum Column : size_t { kId, kStep, kState, kStale, kSeconds, kDir };

  explicit Results(std::vector<std::string> steps);

  void add(const TaskView& task);

  // By step, and then by id, unless `keys` say otherwise. A key is a column's name, with '-' in
  // front to descend. Rows without a value come last either way. Throws UsageError.
  void sort(const std::vector<std::string>& keys);

  const std::vector<std::string>& steps() const { return steps_; }
  const std::vector<ResultColumn>& columns() const { return columns_; }
  const std::vector<ResultRow>& rows() const { return rows_; }

  // The places of the columns, in the order in which they are shown.
  std::vector<size_t> column_order() const;

 private:
  ResultValue& cell(ResultRow& row, std::string_view name, ResultColumn::Source source,
                    const std::string& unit = "");

  std::vector<std::string> steps_;
  std::vector<ResultColumn> columns_;
  std::vector<ResultRow> rows_;
};

}  // namespace muster

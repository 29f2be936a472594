// `results --curves`: a row for each value of each series. There may be more than memory holds.
#pragma once

#include <span>
#include <string>

#include "text/json.h"
#include "view/results/column_types.h"
#include "view/results/results.h"
#include "view/text/output.h"
#include "view/text/sheet.h"

namespace muster {

// Writes CSV and JSON as they come, and keeps the other formats for finish().
class CurveRows {
 public:
  // `results` has the tasks, and must outlive this object, as must `output`.
  CurveRows(const Results& results, std::string format, Output& output);

  // Without `xs`, the values are numbered from 1.
  void add(const ResultRow& task, const std::string& metric, std::span<const double> xs,
           std::span<const double> values);
  std::string types_json(const ColumnTypes& types) const;
  void finish();

  int64_t count() const { return count_; }

 private:
  void add_json(const ResultRow& task, const std::string& metric, double x, double value);

  const Results& results_;
  std::string format_;
  Output& output_;
  JsonWriter json_;
  Places columns_;                  // The task's.
  std::vector<std::string> names_;  // Of those, and then of the metric, x and the value.
  Results kept_;
  int64_t count_ = 0;
};

}  // namespace muster

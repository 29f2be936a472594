// A table's cells as text, whichever form the file has. Private to this module.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "text/csv.h"

namespace muster::datasets {

enum class Column { kDataset, kSize, kMaxPerGpu, kSampleWeight, kCapped };

const std::string& name_of(Column column);

// A row has at least kDataset, kSize and kMaxPerGpu.
using Row = std::map<Column, CsvCell>;

struct Rows {
  std::vector<Row> rows;
  bool points_may_group = false;  // The file has semicolons, so 2.000 may be two thousand.
};

// Whether a row of this name is what a spreadsheet puts under a table: "Grand Total", "Summe:".
bool names_totals(std::string_view name);

// Nothing if the file's shape is wrong.
std::optional<Rows> read_rows(const std::shared_ptr<const SourceFile>& file,
                              Diagnostics& diagnostics);

}  // namespace muster::datasets

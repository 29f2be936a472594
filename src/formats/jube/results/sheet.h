// The content of one result: a row for each workpackage that was analysed last in its line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/jube/results/analysis.h"

namespace muster::jube {

struct Sheet {
  struct Heading {
    Column column;
    std::string unit;

    std::string title() const;  // With the unit.
  };
  using Row = std::vector<std::optional<Cell>>;

  std::vector<Heading> headings;
  std::vector<Row> rows;
};

// The rows of `result`, filtered and sorted. Warnings go to `diagnostics`.
Sheet make_sheet(const Run& run, const Analysis& analysis, const Result& result,
                 Diagnostics& diagnostics);

// Adds the rows of run `id` under those of other runs, with a first column for that id.
void append_run(Sheet& all, const Sheet& sheet, int64_t id);

// An empty `selected` keeps all.
void choose_columns(Sheet& sheet, const std::vector<std::string>& selected,
                    const std::vector<std::string>& excluded);

}  // namespace muster::jube

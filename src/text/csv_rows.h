// The stages of reading a CSV file. Private to this module.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"

namespace muster::csv {

struct Cell {
  std::string text;
  size_t offset = 0;  // In the file.
  size_t length = 0;
  bool quoted = false;
};

struct Row {
  std::vector<Cell> cells;  // At least one.
  bool after_gap = false;   // There is an empty row above this one.

  size_t filled() const;  // How many cells have text.
};

struct Sheet {
  char separator = ',';
  std::vector<Row> rows;            // The header and the rows below it, without empty rows.
  std::optional<size_t> bad_quote;  // The first quote that is not closed at the end of its cell.
};

// Finds the separator and the header.
Sheet read_sheet(std::string_view text);

// Turns decimal commas in `rows` into points, in the columns that are said or seen to have them.
// Reports, and gives false, where a comma could mean something else.
bool normalise_numbers(std::span<Row> rows, char separator, bool has_decimal_commas,
                       const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace muster::csv

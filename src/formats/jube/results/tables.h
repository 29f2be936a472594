// Tables as JUBE prints them.
#pragma once

#include <string>
#include <vector>

#include "formats/jube/results/sheet.h"

namespace muster::jube {

using TextRows = std::vector<std::vector<std::string>>;

struct TableLayout {
  TableStyle style = TableStyle::kPretty;
  std::string separator = ",";
  bool has_rule = true;  // Under the first row of a pretty table.
  size_t indent = 0;
  std::vector<size_t> least_widths;
};

std::string lay_out(const TextRows& rows, const TableLayout& layout);

std::string table_text(const Sheet& sheet, const Result& result);

// `cell` in a column's `format`, such as ".2f". A value that the format does not suit is unchanged.
std::string formatted(const Cell& cell, const std::string& format);

}  // namespace muster::jube

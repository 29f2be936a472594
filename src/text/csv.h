// Tables as spreadsheets save them, and as they can safely open them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"

namespace muster {

struct CsvCell {
  std::string text;
  SourceSpan span;
};

struct CsvTable {
  std::vector<CsvCell> header;             // Names that are neither empty nor repeated.
  std::vector<std::vector<CsvCell>> rows;  // Each as long as the header. May be none.
  char separator = ',';
};

enum class CsvNumbers {
  kPlain,          // Decimal commas become points, where that is the only reading.
  kDecimalCommas,  // The user has said that commas are decimal marks.
  kDecimalPoints,  // The user has said that points are decimal marks, so no cell changes.
  kAsTyped,  // For a caller that knows which columns hold numbers, and what a row of totals is.
};

// Finds the separator (comma, semicolon or tab) and the header, and passes over empty rows, empty
// columns and title rows. Where the file has mistakes or is ambiguous, reports that and gives
// nothing.
std::optional<CsvTable> parse_csv(const std::shared_ptr<const SourceFile>& file,
                                  Diagnostics& diagnostics,
                                  CsvNumbers numbers = CsvNumbers::kPlain);

// One field of output, quoted where needed. Text that a spreadsheet would run as a formula gets an
// apostrophe in front; numbers, negative ones included, are left alone.
std::string csv_field(std::string_view text);

}  // namespace muster

// Cutting CSV text into cells.
#pragma once

#include <string_view>

namespace muster::csv {

struct RawCell {
  std::string_view written;  // With its quotes, and without the blanks around it.
  bool is_quoted = false;    // False also for a quote that is not closed at the end of the cell.

  // The cell without its outer quotes. Quotes inside are still doubled.
  std::string_view content() const {
    return is_quoted ? written.substr(1, written.size() - 2) : written;
  }
};

// Takes one cell from the front of `text`, and leaves the separator or line end that follows it.
RawCell take_cell(std::string_view& text, char separator);

}  // namespace muster::csv

// Text in aligned columns.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "view/text/output.h"
#include "view/text/style.h"

namespace muster {

struct Cell {
  Cell(std::string_view content = "", Ink cell_ink = Ink::kPlain);  // Escapes control characters.
  Cell(const std::string& content, Ink cell_ink = Ink::kPlain)
      : Cell(std::string_view(content), cell_ink) {}
  Cell(const char* content, Ink cell_ink = Ink::kPlain)
      : Cell(std::string_view(content), cell_ink) {}

  std::string text;
  Ink ink;
};

// Rows that are made each time they are read, since there may be too many to keep.
struct MadeRows {
  size_t count = 0;
  std::function<std::vector<Cell>(size_t row)> make;
};

class Table {
 public:
  enum class Align { kLeft, kRight, kWhole };  // kWhole is left-aligned, and never cut.

  // If no column has a heading there is no row of headings. A column without any cell is left out.
  void add_column(std::string_view heading, Align align = Align::kLeft);
  void add_row(std::vector<Cell> cells) { rows_.push_back(std::move(cells)); }
  size_t row_count() const { return rows_.size(); }

  // Where the style's width is too small, the widest left-aligned columns are cut. Numbers never
  // are.
  std::string render(const Style& style) const;
  // The same, with `rows` in place of the table's own.
  void write(const MadeRows& rows, const Style& style, Output& output) const;

 private:
  std::vector<size_t> widths(const MadeRows& rows, size_t available) const;

  std::vector<Cell> headings_;
  std::vector<Align> aligns_;
  std::vector<std::vector<Cell>> rows_;
};

// Whether no line of `text`, which must have no colours, is wider than `width`.
bool fits_width(std::string_view text, size_t width);

}  // namespace muster

// A table whose cells are ready to be read, in a terminal, in Markdown or in LaTeX.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "view/text/table.h"

namespace muster {

struct Sheet {
  // What follows a cell's number, and lines up with the same of other rows. Either may be empty.
  struct Suffix {
    std::string spread;
    std::string remark;  // In LaTeX, a footnote.
  };
  struct Column {
    std::string heading;
    bool is_number = false;
    std::string group;             // A heading that adjacent columns share.
    std::vector<Suffix> suffixes;  // One for each row, or none.
  };

  std::string title;  // May be empty.
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  // Each has a cell for every column.
  std::string
      legend;        // Says how to read the table. In LaTeX a comment, since papers have captions.
  std::string note;  // Stands under the table in every format.
  MadeRows more;     // These follow `rows`.

  size_t row_count() const { return rows.size() + more.count; }
  std::vector<Cell> row(size_t place) const {
    return place < rows.size() ? rows[place] : more.make(place - rows.size());
  }
};

// `format` is "latex", "markdown" or "table". Only the last, for a terminal, takes `style`.
void write_sheets(const std::vector<Sheet>& sheets, std::string_view format, const Style& style,
                  Output& output);
std::string sheets_text(const std::vector<Sheet>& sheets, std::string_view format,
                        const Style& style);
// Tabulars in the style of booktabs. pdflatex compiles them alone, and a paper can \input them.
std::string latex_text(const std::vector<Sheet>& sheets);

}  // namespace muster

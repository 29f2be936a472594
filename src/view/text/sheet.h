// A table whose cells are ready to be read, in a terminal, in Markdown or in LaTeX.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "view/text/table.h"

namespace muster {

struct Sheet {
  struct Column {
    std::string heading;
    bool is_number = false;
  };

  std::string title;  // May be empty.
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  // Each has a cell for every column.
};

// `format` is "latex", "markdown" or "table". Only the last, for a terminal, takes `style`.
std::string sheets_text(const std::vector<Sheet>& sheets, std::string_view format,
                        const Style& style);
// Tabulars in the style of booktabs. pdflatex compiles them alone, and a paper can \input them.
std::string latex_text(const std::vector<Sheet>& sheets);

}  // namespace muster

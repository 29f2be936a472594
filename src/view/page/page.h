// One HTML file that needs nothing else. Any string not called `html` is text, and is escaped.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/command.h"
#include "view/text/sheet.h"

namespace muster::page {

struct Figure {
  std::string title;
  std::string caption;
  std::string svg;
  bool is_wide = false;
};

using Figures = std::vector<Figure>;

struct Tile {
  std::string label;
  std::string value;
  std::string note;
  std::string spread;  // In small print after the value.
};

class Page {
 public:
  Page(std::string title, std::string subtitle)
      : title_(std::move(title)), subtitle_(std::move(subtitle)) {}

  // A section without content is left out.
  void add_section(std::string_view heading, const std::string& html);
  // Gives the HTML of a grid, and keeps the figures for files().
  std::string gallery(const Figures& figures);

  std::string html() const;
  const std::map<std::string, std::string>& files() const { return files_; }  // SVGs, by name.

 private:
  std::string figure_html(const Figure& figure);

  std::string title_, subtitle_;
  std::string links_, sections_;
  std::map<std::string, std::string> files_;
};

std::string paragraph(std::string_view text, std::string_view css_class = "");
std::string preformatted(std::string_view text);
std::string card(std::string_view heading, std::string_view html, std::string_view css_class = "");
std::string folded(std::string_view summary, std::string_view html);
std::string side_by_side(std::string_view html);  // Lays cards out in rows, as far as they fit.
std::string tiles(const std::vector<Tile>& all);
std::string definitions(const Variables& entries);

struct TableLimits {
  size_t bytes = 1 << 20;               // Rows beyond so much HTML are left out, and counted.
  std::string_view command;             // The command that shows every row.
  size_t first_html_column = SIZE_MAX;  // From here on cells are HTML.
};

// A table that can be sorted and filtered, in a card under the sheet's title.
std::string table(const Sheet& sheet, const TableLimits& limits = {});

}  // namespace muster::page

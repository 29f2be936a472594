// One HTML file that needs nothing else. Any string not called `html` is text, and is escaped.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/command.h"
#include "model/indices.h"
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

// What a page that is served is told besides.
struct Serving {
  Duration pause;    // Until it asks for itself again.
  std::string runs;  // JSON: the `key` and `name` of each run on offer, and the `own` key.
};

class Page {
 public:
  Page(std::string title, std::string subtitle)
      : title_(std::move(title)), subtitle_(std::move(subtitle)) {}

  // A section without content is left out.
  void add_section(std::string_view heading, const std::string& html);
  // Gives the HTML of a grid, and keeps the figures for files().
  std::string gallery(const Figures& figures);

  // For the script: a JSON array of runs, as run_data.h has them.
  void set_data(std::string json) { data_ = std::move(json); }
  const std::string& data() const { return data_; }

  std::string html(const Serving* serving = nullptr) const;
  // Only the body, in which a part is left empty if the browser has its version among `known`.
  std::string update(const Serving& serving, const std::set<std::string>& known) const;
  const std::map<std::string, std::string>& files() const { return files_; }  // SVGs, by name.

 private:
  struct Section {
    std::string id;
    std::string html;
  };

  std::string figure_html(const Figure& figure);
  std::string body(const Serving* serving, const std::set<std::string>& known) const;

  std::string title_, subtitle_;
  std::string links_;
  std::vector<Section> sections_;
  std::string data_ = "[]";
  std::map<std::string, std::string> files_;
};

std::string paragraph(std::string_view text, std::string_view css_class = "");
std::string preformatted(std::string_view text);
std::string card(std::string_view heading, std::string html, std::string_view css_class = "");
std::string folded(std::string_view summary, std::string_view html);
std::string side_by_side(std::string html);  // Lays cards out in rows, as far as they fit.
std::string tiles(const std::vector<Tile>& all);
std::string definitions(const Variables& entries);

struct TableOptions {
  size_t bytes = 1 << 20;               // Rows beyond so much HTML are left out, and counted.
  std::string_view command;             // The command that shows every row.
  size_t first_html_column = SIZE_MAX;  // From here on cells are HTML.
  // Rows that stand for tasks can be clicked. Their ids are the first column, or are given. In the
  // latter case the table shares its filter with the curves.
  bool has_ids = false;
  std::vector<TaskId> tasks;
  size_t further_rows = 0;  // Those that are not even in the sheet.
};

// Takes rows for as long as a table of `bytes` may show them, and counts the rest.
class FirstRows {
 public:
  explicit FirstRows(size_t bytes) : bytes_(bytes) {}

  bool has_room() const;
  void offer(const std::function<std::vector<Cell>()>& make_row);

  std::vector<std::vector<Cell>> rows;
  size_t further = 0;

 private:
  size_t bytes_;
  size_t taken_ = 0;
};

Sheet without_empty_columns(Sheet sheet);
// A table that can be sorted and filtered, in a card under the sheet's title.
std::string table(const Sheet& sheet, const TableOptions& options = {});

}  // namespace muster::page

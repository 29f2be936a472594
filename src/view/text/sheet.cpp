#include "view/text/sheet.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

// An underscore inside a word means nothing to Markdown, and is common in names, so it stays.
std::string markdown_escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "\\`*[]<>|~$&#";
  std::string out;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto is_plain = [&](size_t i) {
      return i < text.size() && (is_letter(text[i]) || is_digit(text[i]));
    };
    const bool is_special =
        text[at] == '_' ? !is_plain(at - 1) || !is_plain(at + 1) : is_one_of(text[at], kSpecial);
    if (is_special) out += '\\';
    out += text[at];
  }
  return out;
}

// Where columns cannot be spanned, the only group joins the title, and several join the headings.
std::string only_group_of(const Sheet& sheet) {
  std::set<std::string> groups;
  for (const Sheet::Column& column : sheet.columns) groups.insert(column.group);
  groups.erase("");
  return groups.size() == 1 ? *groups.begin() : "";
}

std::string joined_by_colon(const std::string& outer, const std::string& inner) {
  return printable(outer.empty() || inner.empty() ? outer + inner : outer + ": " + inner);
}

std::string flat_title(const Sheet& sheet) {
  return joined_by_colon(sheet.title, only_group_of(sheet));
}

std::string flat_heading(const Sheet& sheet, const Sheet::Column& column) {
  return joined_by_colon(only_group_of(sheet).empty() ? column.group : "", column.heading);
}

std::string spread_text(const Sheet::Column& column, size_t row) {
  const bool has_it = !column.suffixes.empty() && !column.suffixes[row].spread.empty();
  return has_it ? " ± " + column.suffixes[row].spread : "";
}

std::string remark_text(const Sheet::Column& column, size_t row) {
  const bool has_it = !column.suffixes.empty() && !column.suffixes[row].remark.empty();
  return has_it ? "(" + column.suffixes[row].remark + ")" : "";
}

std::vector<std::string> markdown_cells(const Sheet& sheet, size_t row) {
  std::vector<std::string> line;
  for (const Cell& cell : sheet.row(row)) {
    const Sheet::Column& column = sheet.columns[line.size()];
    const std::string text = markdown_escaped(cell.text + spread_text(column, row));
    line.push_back(cell.ink == Ink::kBold ? "**" + text + "**" : text);
    const std::string remark = remark_text(column, row);
    if (!remark.empty()) line.back() += " " + markdown_escaped(remark);
  }
  return line;
}

void write_markdown(const Sheet& sheet, Output& output) {
  constexpr size_t kShortestRule = 3;
  std::vector<size_t> widths(sheet.columns.size(), kShortestRule);
  const auto measure = [&](const std::vector<std::string>& line) {
    for (size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], display_width(line[i]));
  };
  const auto write = [&](std::vector<std::string> line) {
    for (size_t i = 0; i < line.size(); ++i) {
      line[i].insert(sheet.columns[i].is_number ? 0 : line[i].size(),
                     widths[i] - display_width(line[i]), ' ');
    }
    output.write("| " + join(line, " | ") + " |\n");
  };
  std::vector<std::string> headings;
  headings.reserve(widths.size());
  for (const Sheet::Column& column : sheet.columns)
    headings.push_back(markdown_escaped(flat_heading(sheet, column)));
  measure(headings);
  for (size_t row = 0; row < sheet.row_count(); ++row) measure(markdown_cells(sheet, row));
  std::vector<std::string> rules;
  rules.reserve(widths.size());
  for (size_t i = 0; i < widths.size(); ++i)
    rules.push_back(std::string(widths[i] - 1, '-') + (sheet.columns[i].is_number ? ':' : '-'));

  const std::string title = flat_title(sheet);
  if (!title.empty()) output.write("### " + markdown_escaped(title) + "\n\n");
  write(headings);
  write(rules);
  for (size_t row = 0; row < sheet.row_count(); ++row) write(markdown_cells(sheet, row));
  for (const std::string& below : {sheet.legend, sheet.note}) {
    if (!below.empty()) output.write("\n" + markdown_escaped(printable(below)) + "\n");
  }
}

void write_for_terminal(const Sheet& sheet, const Style& style, Output& output) {
  Table table;
  std::vector<size_t> spread_widths;
  for (const Sheet::Column& column : sheet.columns) {
    table.add_column(flat_heading(sheet, column),
                     column.is_number ? Table::Align::kRight : Table::Align::kLeft);
    if (!column.suffixes.empty()) table.add_column("", Table::Align::kWhole);
    size_t& width = spread_widths.emplace_back();
    for (size_t row = 0; row < column.suffixes.size(); ++row)
      width = std::max(width, display_width(spread_text(column, row)));
  }
  const auto cells_of = [&](size_t row) {
    std::vector<Cell> own = sheet.row(row);
    std::vector<Cell> cells;
    for (size_t i = 0; i < sheet.columns.size(); ++i) {
      cells.push_back(std::move(own[i]));
      if (sheet.columns[i].suffixes.empty()) continue;
      const std::string spread = spread_text(sheet.columns[i], row);
      cells.back().text += spread + std::string(spread_widths[i] - display_width(spread), ' ');
      cells.emplace_back(remark_text(sheet.columns[i], row), Ink::kYellow);
    }
    return cells;
  };
  const auto write_line = [&](Ink ink, const std::string& text) {
    if (!text.empty()) output.write(style.paint(ink, printable(text)) + "\n");
  };
  write_line(Ink::kCyan, flat_title(sheet));
  table.write({sheet.row_count(), cells_of}, style, output);
  write_line(Ink::kDim, sheet.legend);
  write_line(Ink::kYellow, sheet.note);
}

}  // namespace

void write_sheets(const std::vector<Sheet>& sheets, std::string_view format, const Style& style,
                  Output& output) {
  if (format == "latex") return output.write(latex_text(sheets));
  for (const Sheet& sheet : sheets) {
    if (&sheet != &sheets.front()) output.write("\n");
    format == "markdown" ? write_markdown(sheet, output) : write_for_terminal(sheet, style, output);
  }
}

std::string sheets_text(const std::vector<Sheet>& sheets, std::string_view format,
                        const Style& style) {
  return text_of([&](Output& output) { write_sheets(sheets, format, style, output); });
}

}  // namespace muster

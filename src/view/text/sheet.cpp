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

std::string markdown_table(const Sheet& sheet) {
  std::vector<std::vector<std::string>> lines(2);
  for (const Sheet::Column& column : sheet.columns) {
    lines[0].push_back(markdown_escaped(flat_heading(sheet, column)));
  }
  for (size_t row = 0; row < sheet.rows.size(); ++row) {
    std::vector<std::string>& line = lines.emplace_back();
    for (size_t i = 0; i < sheet.columns.size(); ++i) {
      const Cell& cell = sheet.rows[row][i];
      const std::string text = markdown_escaped(cell.text + spread_text(sheet.columns[i], row));
      line.push_back(cell.ink == Ink::kBold ? "**" + text + "**" : text);
      const std::string remark = remark_text(sheet.columns[i], row);
      if (!remark.empty()) line.back() += " " + markdown_escaped(remark);
    }
  }
  lines[1].resize(sheet.columns.size(), "---");
  for (size_t i = 0; i < sheet.columns.size(); ++i) {
    size_t width = 0;
    for (const auto& line : lines) width = std::max(width, display_width(line[i]));
    const bool is_number = sheet.columns[i].is_number;
    lines[1][i] = std::string(width - 1, '-') + (is_number ? ':' : '-');
    for (auto& line : lines) {
      line[i].insert(is_number ? 0 : line[i].size(), width - display_width(line[i]), ' ');
    }
  }
  const std::string title = flat_title(sheet);
  std::string text = title.empty() ? "" : "### " + markdown_escaped(title) + "\n\n";
  for (const auto& line : lines) text += "| " + join(line, " | ") + " |\n";
  for (const std::string& below : {sheet.legend, sheet.note}) {
    if (!below.empty()) text += "\n" + markdown_escaped(printable(below)) + "\n";
  }
  return text;
}

std::string terminal_table(const Sheet& sheet, const Style& style) {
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
  for (size_t row = 0; row < sheet.rows.size(); ++row) {
    std::vector<Cell> cells;
    for (size_t i = 0; i < sheet.columns.size(); ++i) {
      cells.push_back(sheet.rows[row][i]);
      if (sheet.columns[i].suffixes.empty()) continue;
      const std::string spread = spread_text(sheet.columns[i], row);
      cells.back().text += spread + std::string(spread_widths[i] - display_width(spread), ' ');
      cells.emplace_back(remark_text(sheet.columns[i], row), Ink::kYellow);
    }
    table.add_row(std::move(cells));
  }
  const std::string title = flat_title(sheet);
  std::string text =
      (title.empty() ? "" : style.paint(Ink::kCyan, title) + "\n") + table.render(style);
  if (!sheet.legend.empty()) text += style.paint(Ink::kDim, printable(sheet.legend)) + "\n";
  if (!sheet.note.empty()) text += style.paint(Ink::kYellow, printable(sheet.note)) + "\n";
  return text;
}

}  // namespace

std::string sheets_text(const std::vector<Sheet>& sheets, std::string_view format,
                        const Style& style) {
  if (format == "latex") return latex_text(sheets);
  std::vector<std::string> parts;
  parts.reserve(sheets.size());
  for (const Sheet& sheet : sheets)
    parts.push_back(format == "markdown" ? markdown_table(sheet) : terminal_table(sheet, style));
  return join(parts, "\n");
}

}  // namespace muster

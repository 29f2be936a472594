#include "view/text/sheet.h"

#include <algorithm>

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

std::string markdown_table(const Sheet& sheet) {
  std::vector<std::vector<std::string>> lines(2);
  for (const Sheet::Column& column : sheet.columns) {
    lines[0].push_back(markdown_escaped(printable(column.heading)));
  }
  for (const std::vector<Cell>& row : sheet.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const Cell& cell : row) {
      const std::string text = markdown_escaped(cell.text);
      line.push_back(cell.ink == Ink::kBold ? "**" + text + "**" : text);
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
  std::string text =
      sheet.title.empty() ? "" : "### " + markdown_escaped(printable(sheet.title)) + "\n\n";
  for (const auto& line : lines) text += "| " + join(line, " | ") + " |\n";
  return text;
}

std::string terminal_table(const Sheet& sheet, const Style& style) {
  Table table;
  for (const Sheet::Column& column : sheet.columns) {
    table.add_column(column.heading, column.is_number ? Table::Align::kRight : Table::Align::kLeft);
  }
  for (const std::vector<Cell>& row : sheet.rows) table.add_row(row);
  const std::string title = style.paint(Ink::kCyan, printable(sheet.title)) + "\n";
  return (sheet.title.empty() ? "" : title) + table.render(style);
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

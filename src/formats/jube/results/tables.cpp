#include "formats/jube/results/tables.h"

#include <cmath>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/format_spec.h"

namespace muster::jube {
namespace {

// Options such as -O3 stay as they are, since scripts read these tables too.
bool is_formula(std::string_view text) {
  if (text.find_first_of("=+-@") != 0) return false;
  return text.starts_with('=') || text.find_first_of("(|") != std::string_view::npos;
}

std::string separated_field(const std::string& cell, const std::string& separator) {
  std::string text = (is_formula(cell) ? "'" : "") + replace_all(cell, "\n", " ");
  if (!text.starts_with('"') && (separator.empty() || text.find(separator) == std::string::npos))
    return text;
  return fmt::format("\"{}\"", replace_all(std::move(text), "\"", "\"\""));
}

std::string padding(std::string_view text, size_t width) {
  std::string blanks(width - std::min(width, count_characters(text)), ' ');
  return blanks;
}

// Only the first line of a cell is aligned to the right.
void append_pretty_row(std::string& out, const std::vector<std::string>& row,
                       const std::vector<size_t>& widths, size_t indent) {
  std::vector<std::vector<std::string_view>> cells;
  size_t height = 1;
  for (const std::string& cell : row)
    height = std::max(height, cells.emplace_back(split(cell, '\n')).size());
  for (size_t line = 0; line < height; ++line) {
    out.append(indent, ' ') += '|';
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string_view text = line < cells[i].size() ? cells[i][line] : "";
      const std::string blanks = padding(text, widths[i]);
      out +=
          line == 0 ? fmt::format(" {}{} |", blanks, text) : fmt::format(" {}{} |", text, blanks);
    }
    out += '\n';
  }
}

TextRows transposed(const TextRows& rows) {
  TextRows columns(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
  }
  return columns;
}

}  // namespace

std::string lay_out(const TextRows& rows, const TableLayout& layout) {
  const bool is_pretty = layout.style == TableStyle::kPretty;
  TextRows cells = rows;
  std::vector<size_t> widths = layout.least_widths;
  for (std::vector<std::string>& row : cells) {
    widths.resize(row.size());
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].ends_with('\n')) row[i].pop_back();  // A script's output ends so.
      if (!is_pretty) row[i] = separated_field(row[i], layout.separator);
      if (layout.style == TableStyle::kCsv) continue;
      for (const std::string_view line : split(row[i], '\n'))
        widths[i] = std::max(widths[i], count_characters(line));
    }
  }
  std::string out;
  for (const std::vector<std::string>& row : cells) {
    if (!is_pretty) {
      for (size_t i = 0; i < row.size(); ++i)
        out += (i > 0 ? layout.separator : "") + padding(row[i], widths[i]) + row[i];
      out += '\n';
      continue;
    }
    append_pretty_row(out, row, widths, layout.indent);
    if (&row != cells.data() || !layout.has_rule) continue;
    out.append(layout.indent, ' ') += '|';
    for (const size_t width : widths) out.append(width + 2, '-') += '|';
    out += '\n';
  }
  return out;
}

std::string table_text(const Sheet& sheet, const Result& result) {
  TextRows rows(1);
  TableLayout layout{
      .style = result.style, .separator = result.separator, .has_rule = !result.is_transposed};
  for (const Sheet::Heading& heading : sheet.headings) {
    rows.front().push_back(heading.title());
    if (!result.is_transposed) layout.least_widths.push_back(heading.column.width);
  }
  for (const Sheet::Row& row : sheet.rows) {
    std::vector<std::string>& texts = rows.emplace_back();
    for (size_t i = 0; i < row.size(); ++i)
      texts.push_back(row[i] ? formatted(*row[i], sheet.headings[i].column.format) : "");
  }
  const std::string title = result.style == TableStyle::kPretty ? result.name + ":\n" : "";
  return title + lay_out(result.is_transposed ? transposed(rows) : rows, layout);
}

std::string formatted(const Cell& cell, const std::string& format) {
  if (format.empty()) return cell.text;
  const char letter = format.back();
  const bool wants_integer =
      is_one_of(letter, "bcdoxXn") || (cell.type == Type::kInt && !is_one_of(letter, "seEfFgG%"));
  const bool wants_number = wants_integer || is_one_of(letter, "eEfFgG%") ||
                            (cell.type == Type::kFloat && !is_one_of(letter, "s"));
  const auto number = parse_number(trim(cell.text));
  python::Value value = python::Value::string(cell.text);
  if (wants_number && !number) return cell.text;
  if (wants_integer && std::abs(*number) < 9e18) {
    value =
        python::Value::integer(parse_integer(cell.text).value_or(static_cast<int64_t>(*number)));
  } else if (wants_number) {
    value = python::Value::real(*number);
  }
  try {
    return python::format_value(value, format);
  } catch (const Error&) {
    return cell.text;
  }
}

}  // namespace muster::jube

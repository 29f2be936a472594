#include "text/csv_rows.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "text/csv_cells.h"

namespace muster::csv {
namespace {

constexpr std::string_view kSeparators = "\t;,";  // A tie goes to the one that is rarer in text.
constexpr std::string_view kFence = "```";
constexpr size_t kRowsToJudgeBy = 200;

// The part of a file that holds the table.
struct Body {
  std::string_view text;  // From the start of the file, so that offsets hold.
  size_t start = 0;
  std::optional<char> separator;  // Set where the file names its separator.
};

// Passes over comments and Excel's "sep=;" at the top, and a Markdown fence around the table.
Body find_body(std::string_view text) {
  Body body{text};
  if (const size_t last = text.rfind(kFence);
      text.starts_with(kFence) && trim(text.substr(last)) == kFence && last > 0) {
    body.text = text.substr(0, last);
  }
  while (body.start < body.text.size()) {
    const std::string_view rest = body.text.substr(body.start);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const std::string_view unquoted = line.substr(line.starts_with('"') ? 1 : 0);
    if (unquoted.size() > 4 && to_lower(unquoted.substr(0, 4)) == "sep=" &&
        !is_word_character(unquoted[4])) {
      body.separator = unquoted[4];
    } else if (line.find_first_not_of(" \t;,") != kNowhere && !line.starts_with("# ") &&
               !line.starts_with(kFence)) {
      break;
    }
    body.start += std::min(line.size() + 1, rest.size());
  }
  return body;
}

Sheet split_rows(const Body& body, char separator, size_t most_rows) {
  Sheet sheet{separator};
  std::string_view rest = body.text.substr(body.start);
  for (bool gap = false; !rest.empty() && sheet.rows.size() < most_rows;) {
    Row row{.after_gap = gap};
    for (bool has_more = true; has_more;) {
      const RawCell raw = take_cell(rest, separator);
      Cell cell{std::string(raw.content()),
                static_cast<size_t>(raw.written.data() - body.text.data()), raw.written.size(),
                raw.is_quoted};
      if (raw.is_quoted) cell.text = replace_all(std::move(cell.text), "\"\"", "\"");
      if (!raw.is_quoted && raw.written.starts_with('"') && !sheet.bad_quote)
        sheet.bad_quote = cell.offset;
      row.cells.push_back(std::move(cell));
      has_more = rest.starts_with(separator);
      if (!rest.empty()) rest.remove_prefix(1);
    }
    gap = row.filled() == 0;
    if (!gap) sheet.rows.push_back(std::move(row));
  }
  return sheet;
}

size_t count_numbers(const Row& row) {
  return std::ranges::count_if(
      row.cells, [](const Cell& cell) { return parse_number(cell.text).has_value(); });
}

// Whether the rows above `index`, which an empty row sets apart, are a title or notes.
bool starts_table_below_notes(std::span<const Row> rows, size_t index) {
  const Row& row = rows[index];
  if (!row.after_gap || count_numbers(row) == row.filled()) return false;
  // A single column has no width to go by, but a title is a phrase and a name is one word.
  if (row.filled() == 1) {
    return index == 1 && rows[0].filled() == 1 && rows[0].cells[0].text.find(' ') != kNowhere &&
           is_identifier(row.cells[0].text) &&
           std::ranges::all_of(rows, [](const Row& other) { return other.filled() == 1; });
  }
  return std::ranges::all_of(rows.first(index),
                             [&](const Row& above) { return above.filled() < row.filled(); }) &&
         (rows[0].filled() == 1 || count_numbers(row) == 0);
}

size_t find_header(std::span<const Row> rows) {
  const size_t second_block = std::ranges::find_if(rows.subspan(1), &Row::after_gap) - rows.begin();
  if (second_block < rows.size() && starts_table_below_notes(rows, second_block)) {
    return second_block;
  }
  // Lone cells above a row of names are titles. Above anything else, they are a column.
  const auto wide = std::ranges::find_if(rows, [](const Row& row) { return row.filled() > 1; });
  const bool is_header =
      wide != rows.end() && count_numbers(*wide) == 0 &&
      std::all_of(wide, rows.end(), [](const Row& row) { return row.cells.size() > 1; });
  return is_header ? wide - rows.begin() : 0;
}

Sheet read_with(const Body& body, char separator, size_t most_rows) {
  Sheet sheet = split_rows(body, separator, most_rows);
  if (sheet.rows.empty()) return sheet;
  const auto titles = static_cast<ptrdiff_t>(find_header(sheet.rows));
  sheet.rows.erase(sheet.rows.begin(), sheet.rows.begin() + titles);
  if (sheet.bad_quote && *sheet.bad_quote < sheet.rows[0].cells[0].offset) {
    Body below_titles = body;
    below_titles.start = body.text.rfind('\n', sheet.rows[0].cells[0].offset) + 1;
    sheet = split_rows(below_titles, separator, most_rows);
  }
  return sheet;
}

// How many rows are as wide as the header. None if the separator does not divide the header.
size_t count_fitting_rows(const Sheet& sheet) {
  if (sheet.rows.empty() || sheet.rows[0].cells.size() == 1) return 0;
  return std::ranges::count_if(
      sheet.rows, [&](const Row& row) { return row.cells.size() == sheet.rows[0].cells.size(); });
}

char guess_separator(const Body& body) {
  char best = ',';
  std::pair<bool, size_t> best_score{};
  for (const char separator : kSeparators) {
    const Sheet sheet = read_with(body, separator, kRowsToJudgeBy);
    const size_t fitting = count_fitting_rows(sheet);
    if (fitting == 0) continue;
    const std::pair score(sheet.rows[0].filled() > 1, fitting * 2 - (sheet.bad_quote ? 1 : 0));
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

}  // namespace

size_t Row::filled() const {
  return std::ranges::count_if(cells, [](const Cell& cell) { return !cell.text.empty(); });
}

Sheet read_sheet(std::string_view text) {
  const Body body = find_body(text);
  return read_with(body, body.separator ? *body.separator : guess_separator(body), kNowhere);
}

}  // namespace muster::csv

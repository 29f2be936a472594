// Tells the numbers among a table's cells from the lists and versions that look like them.
#include <algorithm>
#include <map>

#include "base/strings.h"
#include "text/csv_rows.h"
#include "text/numeral.h"
#include "text/regex.h"

namespace muster::csv {
namespace {

enum class Spelling {
  kGrouped,       // 1.234,5  1,234.5  1,234,567
  kEitherComma,   // 1,234
  kDecimalComma,  // 0,25
  kDecimalPoint,  // 0.25
  kList,          // 1,2,3
  kOther,
};

Spelling spelling_of(std::string_view text) {
  // One group for each spelling, in their order.
  static const Regex spellings(R"((?ax) ^ [-+]? (?:
        ( [1-9]\d{0,2} (?: (?:\.\d{3})+ ,\d+ | (?:,\d{3})+ \.\d+ | (?:,\d{3}){2,} ) )
      | ( [1-9]\d{0,2} ,\d{3} )
      | ( \d+ ,\d+ (?:[eE][-+]?\d+)? )
      | ( \d* \.\d+ (?:[eE][-+]?\d+)? )
      | ( \d+ (?:,\d+){2,} )
    ) \Z)");
  const std::optional<RegexMatch> match = spellings.search(text);
  if (!match) return Spelling::kOther;
  size_t index = 0;
  while (!match->groups[index + 1]) ++index;
  return static_cast<Spelling>(index);
}

// Quotes mark a cell as text, unless the file puts them around everything.
bool quotes_mean_text(std::span<const Row> rows) {
  return std::ranges::any_of(rows, [](const Row& row) {
    return std::ranges::any_of(row.cells,
                               [](const Cell& cell) { return !cell.quoted && !cell.text.empty(); });
  });
}

// Nobody writes a list with these separators. Blanks alone are another matter: 128 256.
void join_spaced_thousands(Cell& cell) {
  static const Regex spaced(R"((?ax) ^ [-+]? [1-9]\d{0,2}
      (?: (?:[\u00A0\u2009\u202F'\u2019]\d{3})+ (?:[.,]\d+)? | (?:[ ]\d{3})+ ,\d+ ) \Z)");
  if (!spaced.search(cell.text)) return;
  const Numeral numeral = Numeral::of(cell.text);
  if (!numeral.is_number()) return;
  cell.text = numeral.plain();
  cell.is_settled = true;
}

// Whether its commas or points can only separate thousands. 256,512,128 may well be a list, but
// hardly 1,281,167 or 12,000,500.
bool shows_thousands(std::string_view text) {
  static const Regex unlike_list(R"((?ax) ^ [-+]? (?: \d (?:[.,]\d{3}){2,} \Z
      | [\d.,]+ [.,]0\d\d (?:[.,]|\Z) | \d+ (?:\.\d{3})+ ,\d | \d+ (?:,\d{3})+ \.\d ))");
  return unlike_list.search(text) && Numeral::of(text).shown_mark() &&
         std::ranges::count_if(text, [](char c) { return c == '.' || c == ','; }) > 1;
}

// One cell that shows thousands settles the rest of its column. Gives that cell, or null.
const Cell* join_thousands(std::span<Row> rows, size_t column, bool with_quoted) {
  std::vector<Cell*> cells;
  for (Row& row : rows) {
    if (column < row.cells.size() && (with_quoted || !row.cells[column].quoted))
      cells.push_back(&row.cells[column]);
  }
  const auto witness =
      std::ranges::find_if(cells, [](const Cell* cell) { return shows_thousands(cell->text); });
  if (witness == cells.end()) return nullptr;
  const DecimalMark mark = Numeral::of((*witness)->text).shown_mark().value();
  for (Cell* cell : cells) {
    const Numeral numeral = Numeral::of(cell->text);
    if (!numeral.is_number() || numeral.shown_mark().value_or(mark) != mark) continue;
    cell->text = numeral.plain(mark);
    cell->is_settled = true;
  }
  return *witness;
}

class Numbers {
 public:
  Numbers(std::span<Row> rows, bool with_quoted) {
    for (Row& row : rows) {
      for (Cell& cell : row.cells) {
        if (cell.quoted && !with_quoted) continue;
        join_spaced_thousands(cell);
        if (cell.is_settled) continue;
        if (const Spelling spelling = spelling_of(cell.text); spelling != Spelling::kOther) {
          cells_[spelling].push_back(&cell);
        }
      }
    }
  }

  // The first cell with one of these spellings, of which the earlier is preferred. May be null.
  const Cell* first(Spelling wanted, Spelling or_else = Spelling::kOther) const {
    const auto found = cells_.find(cells_.contains(wanted) ? wanted : or_else);
    return found == cells_.end() ? nullptr : found->second.front();
  }

  void use_points() {
    for (const Spelling spelling : {Spelling::kDecimalComma, Spelling::kEitherComma}) {
      for (Cell* cell : cells_[spelling]) std::ranges::replace(cell->text, ',', '.');
    }
  }

 private:
  std::map<Spelling, std::vector<Cell*>> cells_;
};

}  // namespace

bool normalise_numbers(std::span<Row> rows, char separator,
                       const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
  const auto span = [&](const Cell* cell) { return SourceSpan{file, cell->offset, cell->length}; };
  const bool with_quoted = separator == ',' || !quotes_mean_text(rows);
  // Among commas a list needs quotes just as such a number does, so nothing could tell them apart.
  const size_t columns = separator == ',' || rows.empty() ? 0 : rows.front().cells.size();
  for (size_t column = 0; column < columns; ++column) {
    if (const Cell* cell = join_thousands(rows, column, with_quoted)) {
      diagnostics
          .warning(span(cell),
                   "this is read as {}, and its column as numbers with thousands separators",
                   cell->text)
          .hint("if it is text, put it in double quotes");
    }
  }
  Numbers numbers(rows, with_quoted);
  const Cell* grouped = numbers.first(Spelling::kGrouped);
  const Cell* comma = numbers.first(Spelling::kDecimalComma);
  const Cell* either = numbers.first(Spelling::kEitherComma);
  const Cell* rival = numbers.first(Spelling::kDecimalPoint, Spelling::kList);

  if (separator == ',') {
    if (const Cell* cell = grouped != nullptr ? grouped : either) {
      diagnostics.warning(span(cell), "'{}' is read as text, not as one number", cell->text)
          .hint("write numbers without thousands separators, and with a decimal point");
    }
    return true;
  }
  if (grouped != nullptr) {
    diagnostics.error(span(grouped), "'{}' seems to have thousands separators", grouped->text)
        .hint("write the number without them; if it is text, put it in double quotes");
    return false;
  }
  if (either != nullptr && comma == nullptr) {
    diagnostics
        .error(span(either), "the comma in '{}' could be a decimal comma or separate thousands",
               either->text)
        .hint(fmt::format("write {} or {}; if it is text, put it in double quotes",
                          replace_all(either->text, ",", "."), replace_all(either->text, ",", "")));
    return false;
  }
  if (comma != nullptr && rival != nullptr) {
    diagnostics
        .error(span(comma), "'{}' seems to have a decimal comma, but the file also has '{}'",
               comma->text, rival->text)
        .hint("use one decimal mark and no thousands separators; put text in double quotes");
    return false;
  }
  numbers.use_points();
  return true;
}

}  // namespace muster::csv

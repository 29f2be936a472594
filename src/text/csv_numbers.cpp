// How a cell is written, which tells numbers from the lists that look like them.
#include <algorithm>
#include <map>

#include "text/csv_rows.h"
#include "text/numeral.h"
#include "text/regex.h"

namespace muster::csv {
namespace {

enum class Spelling {
  kGrouped,       // 1.234,5  1,234.5  1,234,567
  kEitherComma,   // 1,234
  kDecimalComma,  // 0,05  1,5e-3, as nobody writes a list
  kPair,          // 0,1
  kDecimalPoint,  // 0.25
  kList,          // 1,2,3
  kOther,
};

Spelling spelling_of(std::string_view text) {
  // One group for each spelling, in their order.
  static const Regex spellings(R"((?ax) ^ [-+]? (?:
        ( [1-9]\d{0,2} (?: (?:\.\d{3})+ ,\d+ | (?:,\d{3})+ \.\d+ | (?:,\d{3}){2,} ) )
      | ( [1-9]\d{0,2} ,\d{3} )
      | ( \d+ , (?: 0\d+ | \d+ [eE][-+]?\d+ ) )
      | ( \d+ ,\d+ )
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

// Nobody separates a list with these characters. Plain blanks could be a list: 128 256.
void join_spaced_thousands(Cell& cell) {
  static const Regex spaced(
      R"((?ax) ^ [-+]? [1-9]\d{0,2} (?:[\u00A0\u2009\u202F'\u2019]\d{3})+ (?:[.,]\d+)? \Z)");
  if (!spaced.search(cell.text)) return;
  const Numeral numeral = Numeral::of(cell.text);
  if (numeral.is_number()) cell.text = numeral.plain();
}

// The cells of one column, by their spelling.
class Column {
 public:
  Column(std::span<Row> rows, size_t place, bool with_quoted) {
    for (Row& row : rows) {
      if (place >= row.cells.size() || (row.cells[place].quoted && !with_quoted)) continue;
      Cell& cell = row.cells[place];
      join_spaced_thousands(cell);
      cells_[spelling_of(cell.text)].push_back(&cell);
    }
  }

  // The first cell with the earliest of `spellings` that the column has. May be null.
  const Cell* first(std::initializer_list<Spelling> spellings) const {
    for (const Spelling spelling : spellings) {
      if (cells_.contains(spelling)) return cells_.at(spelling).front();
    }
    return nullptr;
  }

  void use_points() {
    for (const Spelling spelling :
         {Spelling::kDecimalComma, Spelling::kEitherComma, Spelling::kPair}) {
      for (Cell* cell : cells_[spelling]) std::ranges::replace(cell->text, ',', '.');
    }
  }

 private:
  std::map<Spelling, std::vector<Cell*>> cells_;
};

constexpr const char* kSayWhich =
    "add decimal: ',' beside 'csv' if its commas are decimal ones, or decimal: '.' to keep them "
    "as typed; double quotes keep a single cell as text";

bool settle(Column& column, bool has_decimal_commas, const std::shared_ptr<const SourceFile>& file,
            Diagnostics& diagnostics) {
  using enum Spelling;
  const auto refuse = [&](const Cell* cell, const std::string& why) {
    diagnostics.error({file, cell->offset, cell->length}, "'{}' {}", cell->text, why)
        .hint(kSayWhich);
    return false;
  };
  if (const Cell* grouped = column.first({kGrouped}))
    return refuse(grouped, "could be a list, or a number with thousands separators");
  const Cell* comma = column.first({kDecimalComma, kPair, kEitherComma});
  const bool is_decimal = has_decimal_commas || column.first({kDecimalComma}) != nullptr;
  if (comma == nullptr || (!is_decimal && column.first({kList}) != nullptr)) return true;
  if (const Cell* rival = column.first({kDecimalPoint, kList}))
    return refuse(
        comma, fmt::format("may have a decimal comma, but its column also has '{}'", rival->text));
  if (!is_decimal) {
    return refuse(comma, spelling_of(comma->text) == kPair
                             ? "could be a list, or a number with a decimal comma"
                             : "could be a list, or have a decimal comma, or separate thousands");
  }
  column.use_points();
  return true;
}

}  // namespace

bool normalise_numbers(std::span<Row> rows, char separator, bool has_decimal_commas,
                       const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
  const bool with_quoted = separator == ',' || !quotes_mean_text(rows);
  bool fine = true;
  for (size_t place = 0; !rows.empty() && place < rows.front().cells.size(); ++place) {
    Column column(rows, place, with_quoted);
    if (separator != ',' || has_decimal_commas) {
      fine &= settle(column, has_decimal_commas, file, diagnostics);
    } else if (const Cell* cell = column.first({Spelling::kGrouped, Spelling::kEitherComma})) {
      diagnostics
          .warning({file, cell->offset, cell->length}, "'{}' is read as text, not as one number",
                   cell->text)
          .hint("write numbers without thousands separators, and with a decimal point");
    }
  }
  return fine;
}

}  // namespace muster::csv

// Numbers as spreadsheets write them in different countries.
#include <algorithm>
#include <map>

#include "base/strings.h"
#include "text/csv_rows.h"
#include "text/regex.h"

namespace muster::csv {
namespace {

enum class Spelling {
  kGrouped,       // 1.234,5  1,234.5  1,234,567  1 234
  kEitherComma,   // 1,234
  kDecimalComma,  // 0,25
  kDecimalPoint,  // 0.25
  kList,          // 1,2,3
  kOther,
};

Spelling spelling_of(std::string_view text) {
  // One group for each spelling, in their order.
  static const Regex spellings(R"((?ax) ^ [-+]? (?:
        ( [1-9]\d{0,2} (?: (?:\.\d{3})+ ,\d+ | (?:,\d{3})+ \.\d+ | (?:,\d{3}){2,}
                         | (?:[\u00A0\u202F]\d{3})+ (?:[.,]\d+)? | (?:[ ]\d{3})+ ,\d+ ) )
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

class Numbers {
 public:
  Numbers(std::span<Row> rows, bool with_quoted) {
    for (Row& row : rows) {
      for (Cell& cell : row.cells) {
        if (cell.quoted && !with_quoted) continue;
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
  Numbers numbers(rows, separator == ',' || !quotes_mean_text(rows));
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

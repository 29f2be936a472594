#include "text/csv.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/strings.h"
#include "text/csv_rows.h"
#include "text/numeral.h"

namespace muster {
namespace {

using csv::Cell;
using csv::Row;

bool is_number(const Cell& cell) {
  return parse_number(cell.text) || Numeral::of(cell.text).is_number();
}
bool is_filled(const Cell& cell) { return !cell.text.empty(); }

// The number of cells up to the last that has text.
size_t used_width(const Row& row) {
  return row.cells.rend() - std::find_if(row.cells.rbegin(), row.cells.rend(), is_filled);
}

bool ends_with_sum(std::span<const Row> rows, size_t column, DecimalMark mark) {
  const auto value_in = [&](const Row& row) {
    const Numeral numeral = Numeral::of(row.cells[column].text);
    return numeral.is_number() ? parse_number(numeral.plain(mark)) : std::nullopt;
  };
  double sum = 0;
  for (const Row& row : rows.first(rows.size() - 1)) sum += value_in(row).value_or(0);
  const std::optional<double> total = value_in(rows.back());
  return total && sum != 0 && std::abs(*total - sum) <= 1e-6 * std::abs(sum);
}

// Whether the last row is called "Total", and has a cell that is the sum of those above it.
bool ends_with_totals(std::span<const Row> rows, size_t width) {
  const std::string label = rows.size() < 3 ? "" : to_lower(rows.back().cells[0].text);
  if (label != "total" && label != "totals" && label != "sum") return false;
  for (size_t column = 1; column < width; ++column) {
    if (ends_with_sum(rows, column, DecimalMark::kPoint) ||
        ends_with_sum(rows, column, DecimalMark::kComma)) {
      return true;
    }
  }
  return false;
}

// Whether the first row has text only above columns of numbers, and no number itself.
bool starts_with_units(std::span<const Row> rows, size_t width) {
  if (rows.size() < 2 || width < 2) return false;
  for (size_t column = 0; column < width; ++column) {
    const auto has_number = [&](const Row& row) { return is_number(row.cells[column]); };
    if (!is_filled(rows[0].cells[column])) continue;
    if (has_number(rows[0]) || !std::ranges::all_of(rows.subspan(1), has_number)) return false;
  }
  return true;
}

class TableReader {
 public:
  TableReader(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics)
      : file_(file), diagnostics_(diagnostics), sheet_(csv::read_sheet(file->text)) {}

  std::optional<CsvTable> read(CsvNumbers numbers) && {
    if (!check_sheet() || !check_widths() || !check_names()) return std::nullopt;
    const bool has_commas = numbers == CsvNumbers::kDecimalCommas;
    if ((numbers == CsvNumbers::kPlain || has_commas) &&
        !csv::normalise_numbers(data(), sheet_.separator, has_commas, file_, diagnostics_)) {
      return std::nullopt;
    }
    if (starts_with_units(data(), width())) {
      diagnostics_
          .warning(span_of(data().front()), "this row looks like units, but is read as data")
          .hint("if it is not data, remove it");
    }
    if (numbers != CsvNumbers::kAsTyped && ends_with_totals(data(), width())) {
      diagnostics_
          .error(span_of(data().back()), "this row could be data, or the totals of those above")
          .hint("remove it if it holds totals; if it is data, move it up");
      return std::nullopt;
    }
    CsvTable table{.header = named_cells(header()), .separator = sheet_.separator};
    table.rows.reserve(data().size());
    for (const Row& row : data()) table.rows.push_back(named_cells(row));
    return table;
  }

 private:
  const Row& header() const { return sheet_.rows.front(); }
  std::span<Row> data() { return std::span(sheet_.rows).subspan(1); }
  size_t width() const { return used_width(header()); }

  SourceSpan span_of(const Cell& cell) const { return {file_, cell.offset, cell.length}; }
  SourceSpan span_of(const Row& row) const {
    const size_t start = row.cells.front().offset;
    return {file_, start, row.cells.back().offset + row.cells.back().length - start};
  }

  bool check_sheet() {
    const char* const add_header = "start with a row of column names, as in: model,lr";
    if (sheet_.rows.empty()) {
      diagnostics_.error({file_}, "the file is empty").hint(add_header);
    } else if (sheet_.bad_quote) {
      diagnostics_
          .error({file_, *sheet_.bad_quote, 1}, "this quote is not closed at the end of its cell")
          .hint(R"(put the whole cell in quotes, and double those inside it: "say ""hi""")");
    } else if (std::ranges::count_if(header().cells, is_number) ==
               std::ranges::count_if(header().cells, is_filled)) {
      diagnostics_.error(span_of(header()), "the table has no header: its first row holds numbers")
          .hint(add_header);
    } else {
      return true;
    }
    return false;
  }

  bool check_widths() {
    bool fine = true;
    for (const Row& row : data()) {
      const bool too_long = used_width(row) > width();
      if (!too_long && row.cells.size() >= width()) continue;
      const size_t count = too_long ? used_width(row) : row.cells.size();
      diagnostics_
          .error(span_of(row), "this row has {}, but the header has {}",
                 count_of(static_cast<int64_t>(count), "cell"), width())
          .hint(too_long ? advice_for_long_rows()
                         : "give every row a cell for each column, even if it is empty");
      fine = false;
    }
    return fine;
  }

  const char* advice_for_long_rows() {
    const Row& second = data().front();
    if (used_width(second) > width() && std::ranges::none_of(second.cells, is_number)) {
      return "the header must be one row that names every column; quote text with a separator";
    }
    return sheet_.separator == ','
               ? "write a decimal comma as a point, and put text with a comma in double quotes"
               : "name every column, and put text with the separator in double quotes";
  }

  bool check_names() {
    bool fine = true;
    std::unordered_set<std::string_view> names;
    for (size_t column = 0, end = width(); column < end; ++column) {
      const Cell& name = header().cells[column];
      const auto has_value = [&](const Row& row) { return is_filled(row.cells[column]); };
      if (!is_filled(name) && std::ranges::any_of(data(), has_value)) {
        diagnostics_.error(span_of(name), "column {} has values but no name", column + 1)
            .hint("the header must be one row that names every column; in pandas, use index=False");
        fine = false;
      } else if (is_filled(name) && !names.insert(name.text).second) {
        diagnostics_.error(span_of(name), "two columns are named '{}'", name.text)
            .hint("remove or rename one of the two");
        fine = false;
      }
    }
    return fine;
  }

  std::vector<CsvCell> named_cells(const Row& row) const {
    std::vector<CsvCell> cells;
    for (size_t column = 0, end = width(); column < end; ++column) {
      const Cell& cell = row.cells[column];
      if (is_filled(header().cells[column])) cells.push_back({cell.text, span_of(cell)});
    }
    return cells;
  }

  std::shared_ptr<const SourceFile> file_;
  Diagnostics& diagnostics_;
  csv::Sheet sheet_;
};

}  // namespace

std::optional<CsvTable> parse_csv(const std::shared_ptr<const SourceFile>& file,
                                  Diagnostics& diagnostics, CsvNumbers numbers) {
  return TableReader(file, diagnostics).read(numbers);
}

std::string csv_field(std::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0 && !parse_number(text);
  std::string field = (is_formula ? "'" : "") + std::string(text);
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos && trim(text) == text) {
    return field;
  }
  return '"' + replace_all(std::move(field), "\"", "\"\"") + '"';
}

}  // namespace muster

#include "formats/datasets/dataset_table.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/strings.h"
#include "formats/datasets/rows.h"
#include "text/numeral.h"
#include "text/regex.h"

namespace muster::datasets {
namespace {

using batchplan::Dataset;

// Also takes 118_063.
Numeral numeral_in(const CsvCell& cell) {
  static const Regex underscored(R"((?a)^\d+(?:_\d+)+(?:\.\d+)?\Z)");
  return Numeral::of(underscored.search(cell.text) ? replace_all(cell.text, "_", "") : cell.text);
}

// What the table as a whole tells about numbers such as 1.234 and 1,234.
class Marks {
 public:
  explicit Marks(const Rows& table) : points_may_group_(table.points_may_group) {
    for (const Row& row : table.rows) {
      for (const Column column : {Column::kSize, Column::kMaxPerGpu, Column::kSampleWeight}) {
        if (row.contains(column)) take(row.at(column), column == Column::kSampleWeight);
      }
    }
  }

  // Each gives the mark under which to read an ambiguous cell, if the table settles it.
  // A count is settled only towards thousands: nobody writes ninety samples as 90.000.
  std::optional<DecimalMark> for_count(const CsvCell& cell) const {
    return of_all_ == Shown{grouping_mark(cell)} ? std::optional(grouping_mark(cell))
                                                 : std::nullopt;
  }
  std::optional<DecimalMark> for_weight(const CsvCell& cell) const {
    if (!has_comma(cell) && !points_may_group_ && !of_all_.contains(DecimalMark::kComma))
      return DecimalMark::kPoint;
    return of_weights_.size() == 1 ? std::optional(*of_weights_.begin()) : std::nullopt;
  }

 private:
  using Shown = std::set<DecimalMark>;

  static bool has_comma(const CsvCell& cell) { return cell.text.find(',') != std::string::npos; }
  static DecimalMark grouping_mark(const CsvCell& cell) {
    return has_comma(cell) ? DecimalMark::kPoint : DecimalMark::kComma;
  }

  void take(const CsvCell& cell, bool is_weight) {
    const Numeral numeral = numeral_in(cell);
    if (const auto mark = numeral.shown_mark()) {
      of_all_.insert(*mark);
      if (is_weight) of_weights_.insert(*mark);
    }
    // A count has no fraction, so 118,063 can only be one thing.
    if (!is_weight && numeral.is_ambiguous() && !cell.text.ends_with("000") &&
        (has_comma(cell) || points_may_group_)) {
      of_all_.insert(grouping_mark(cell));
    }
  }

  bool points_may_group_;
  Shown of_all_;
  Shown of_weights_;
};

class RowReader {
 public:
  RowReader(const Row& row, const Marks& marks, Diagnostics& diagnostics)
      : row_(row), name_(row.at(Column::kDataset).text), marks_(marks), diagnostics_(diagnostics) {}

  int64_t size() { return count(Column::kSize, batchplan::kLargestSize); }

  Dataset read() {
    return {.name = name_,
            .size = size(),
            .max_per_gpu = count(Column::kMaxPerGpu, batchplan::kLargestPerGpu),
            .sample_weight = weight(),
            .capped = capped()};
  }

 private:
  void refuse(Column column, std::string_view fault, std::string hint) {
    const CsvCell& cell = row_.at(column);
    const std::string value = cell.text.empty() ? "empty" : fmt::format("'{}'", cell.text);
    diagnostics_.error(cell.span, "the {} of '{}' is {}{}", name_of(column), name_, value, fault)
        .hint(std::move(hint));
  }

  std::optional<double> positive(Column column, int64_t most, std::optional<DecimalMark> mark) {
    const std::string& text = row_.at(column).text;
    const Numeral numeral = numeral_in(row_.at(column));
    const std::optional<double> number =
        numeral.is_number() ? parse_number(numeral.plain(mark.value_or(DecimalMark::kPoint)))
                            : std::nullopt;
    if (numeral.is_ambiguous() && !mark) {
      refuse(column, ", which could have decimals or a thousands separator",
             fmt::format("write {} or {}", replace_all(replace_all(text, ",", ""), ".", ""),
                         parse_number(replace_all(text, ",", ".")).value()));
    } else if (!number) {
      refuse(column, text.empty() ? "" : ", which is not a number",
             "write it in plain digits, as in 118063");
    } else if (*number <= 0) {
      refuse(column, ", but must be above zero", "to leave the dataset out, remove its row");
    } else if (*number > static_cast<double>(most)) {
      refuse(column, ", which is too large",
             fmt::format("it can be at most {}", with_commas(most)));
    } else {
      return number;
    }
    return std::nullopt;
  }

  int64_t count(Column column, int64_t most) {
    const double number = positive(column, most, marks_.for_count(row_.at(column))).value_or(1);
    if (number != std::floor(number)) {
      refuse(column, ", which is not a whole number", "it counts samples");
    }
    return static_cast<int64_t>(number);
  }

  double weight() {
    constexpr int64_t kLargestWeight = 1'000'000'000'000;
    if (!row_.contains(Column::kSampleWeight)) return 1;
    const CsvCell& cell = row_.at(Column::kSampleWeight);
    if (cell.text.empty()) {
      diagnostics_.warning(cell.span, "'{}' has no sample_weight, so it gets 1", name_);
      return 1;
    }
    return positive(Column::kSampleWeight, kLargestWeight, marks_.for_weight(cell)).value_or(1);
  }

  std::optional<bool> capped() {
    static const std::map<std::string, std::optional<bool>> words{
        {"true", true},   {"yes", true}, {"y", true},  {"1", true},  {"x", true},
        {"false", false}, {"no", false}, {"n", false}, {"0", false}, {"", std::nullopt}};
    if (!row_.contains(Column::kCapped)) return std::nullopt;
    const auto word = words.find(to_lower(row_.at(Column::kCapped).text));
    if (word != words.end()) return word->second;
    refuse(Column::kCapped, "", "write yes or no, or leave it empty for the planner to decide");
    return std::nullopt;
  }

  const Row& row_;
  const std::string& name_;
  const Marks& marks_;
  Diagnostics& diagnostics_;
};

int64_t line_of(const SourceSpan& span) {
  return 1 + std::ranges::count(std::string_view(span.file->text).substr(0, span.offset), '\n');
}

// The last row is dropped if both its name and its size say "total". Either alone gets a warning.
void drop_totals(std::vector<Row>& rows, const Marks& marks, Diagnostics& diagnostics) {
  if (rows.size() < 2) return;
  Diagnostics later;  // Mistakes are reported when the rows that stay are read.
  const auto size_of = [&](const Row& row) { return RowReader(row, marks, later).size(); };
  int64_t sum = 0;
  for (size_t i = 0; i + 1 < rows.size(); ++i) sum += size_of(rows[i]);
  const bool is_sum = size_of(rows.back()) == sum && !later.has_errors();
  const CsvCell& name = rows.back().at(Column::kDataset);
  constexpr const char* kRemove = "if this row holds totals, remove it";
  if (is_sum && names_totals(name.text)) {
    diagnostics.warning(name.span, "this row holds totals, so it is left out")
        .hint("if it is data, give it another name or move it up");
    rows.pop_back();
  } else if (is_sum && rows.size() > 2) {
    diagnostics
        .warning(name.span, "'{}' is as large as all others together, but is read as a dataset",
                 name.text)
        .hint(kRemove);
  } else if (names_totals(name.text) && !later.has_errors()) {
    diagnostics
        .warning(name.span, "'{}' is read as a dataset, since the sizes above it add up to {}",
                 name.text, with_commas(sum))
        .hint(kRemove);
  }
}

}  // namespace

std::vector<Dataset> read_table(const std::shared_ptr<const SourceFile>& file,
                                Diagnostics& diagnostics) {
  std::optional<Rows> table = read_rows(file, diagnostics);
  if (!table) return {};
  std::vector<Row>& rows = table->rows;
  if (rows.empty() && !diagnostics.has_errors()) {
    diagnostics.error({file}, "the table has no datasets").hint("add a row for each");
  }
  if (std::ssize(rows) > batchplan::kMostDatasets) {
    diagnostics
        .error(rows[batchplan::kMostDatasets].at(Column::kDataset).span,
               "a table can have at most {}", count_of(batchplan::kMostDatasets, "dataset"))
        .hint("merge the small ones, since each dataset needs a GPU of its own");
    return {};
  }

  const Marks marks(*table);
  drop_totals(rows, marks, diagnostics);
  std::vector<Dataset> datasets;
  std::map<std::string, SourceSpan> seen;
  for (const Row& row : rows) {
    const CsvCell& name = row.at(Column::kDataset);
    if (name.text.empty()) {
      diagnostics.error(name.span, "this dataset has no name").hint("name it, or remove its row");
    } else if (const auto [first, is_new] = seen.emplace(name.text, name.span); !is_new) {
      diagnostics.error(name.span, "'{}' is listed twice", name.text)
          .hint(
              fmt::format("the first is on line {}; rename or merge them", line_of(first->second)));
    }
    datasets.push_back(RowReader(row, marks, diagnostics).read());
  }
  return datasets;
}

}  // namespace muster::datasets

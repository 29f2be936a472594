#include "formats/datasets/dataset_table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/strings.h"
#include "formats/datasets/rows.h"
#include "text/regex.h"

namespace muster::datasets {
namespace {

using batchplan::Dataset;

// The CSV reader has turned decimal commas into points, but a message should quote the file.
std::string as_typed(const CsvCell& cell) {
  const std::string typed = cell.span.file->text.substr(cell.span.offset, cell.span.length);
  return replace_all(typed, ",", ".") == cell.text ? typed : cell.text;
}

// 1.234 or 1,234
bool reads_two_ways(std::string_view text) {
  static const Regex pattern(R"((?a)^[1-9]\d{0,2}[.,]\d{3}\Z)");
  return pattern.search(text).has_value();
}

// Also takes 118_063, 118 063, 118'063, 1,281,167, 1.281.167 and 0,5.
std::optional<double> number_in(std::string text) {
  static const Regex grouped(R"((?ax) ^ (?: \d+ (?:_\d+)+ (?:\.\d+)?
      | [1-9]\d{0,2} (?:[ '\u2019\u00A0\u202F]\d{3})+ (?:\.\d+)?
      | [1-9]\d{0,2} (?: (?:,\d{3}){2,} | (?:,\d{3})+ \.\d+ ) ) \Z)");
  static const Regex grouped_by_points(R"((?a)^[1-9]\d{0,2}(?:\.\d{3}){2,}\Z)");
  if (grouped_by_points.search(text)) std::erase(text, '.');
  if (grouped.search(text)) std::erase_if(text, [](char c) { return !is_digit(c) && c != '.'; });
  const std::optional<double> number = parse_number(replace_all(text, ",", "."));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

class RowReader {
 public:
  RowReader(const Row& row, Diagnostics& diagnostics)
      : row_(row), name_(row.at(Column::kDataset).text), diagnostics_(diagnostics) {}

  Dataset read(bool points_may_group) {
    return {.name = name_,
            .size = count(Column::kSize, batchplan::kLargestSize),
            .max_per_gpu = count(Column::kMaxPerGpu, batchplan::kLargestPerGpu),
            .sample_weight = weight(points_may_group),
            .capped = capped()};
  }

 private:
  void refuse(Column column, std::string_view fault, std::string hint) {
    const CsvCell& cell = row_.at(column);
    const std::string value = cell.text.empty() ? "empty" : fmt::format("'{}'", as_typed(cell));
    diagnostics_.error(cell.span, "the {} of '{}' is {}{}", name_of(column), name_, value, fault)
        .hint(std::move(hint));
  }

  std::optional<double> positive(Column column, int64_t most, bool is_ambiguous) {
    const std::string& text = row_.at(column).text;
    const std::optional<double> number = number_in(text);
    if (is_ambiguous) {
      refuse(column, ", which could have decimals or a thousands separator",
             fmt::format("write {} or {}", replace_all(replace_all(text, ",", ""), ".", ""),
                         number.value()));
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
    const double number = positive(column, most, reads_two_ways(row_.at(column).text)).value_or(1);
    if (number != std::floor(number)) {
      refuse(column, ", which is not a whole number", "it counts samples");
    }
    return static_cast<int64_t>(number);
  }

  double weight(bool points_may_group) {
    constexpr int64_t kLargestWeight = 1'000'000'000'000;
    if (!row_.contains(Column::kSampleWeight)) return 1;
    const CsvCell& cell = row_.at(Column::kSampleWeight);
    if (cell.text.empty()) {
      diagnostics_.warning(cell.span, "'{}' has no sample_weight, so it gets 1", name_);
      return 1;
    }
    const bool is_unclear = cell.text.find(',') != std::string::npos ||
                            (points_may_group && as_typed(cell) == cell.text);
    return positive(Column::kSampleWeight, kLargestWeight, is_unclear && reads_two_ways(cell.text))
        .value_or(1);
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
  Diagnostics& diagnostics_;
};

// A weight such as 0.5 shows that the point in 2.000 is a decimal one too.
bool has_decimal_point(const Row& row) {
  const auto weight = row.find(Column::kSampleWeight);
  return weight != row.end() && as_typed(weight->second).find('.') != std::string::npos &&
         !reads_two_ways(weight->second.text);
}

int64_t line_of(const SourceSpan& span) {
  return 1 + std::ranges::count(std::string_view(span.file->text).substr(0, span.offset), '\n');
}

}  // namespace

std::vector<Dataset> read_table(const std::shared_ptr<const SourceFile>& file,
                                Diagnostics& diagnostics) {
  const std::optional<Rows> table = read_rows(file, diagnostics);
  if (!table) return {};
  const std::vector<Row>& rows = table->rows;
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

  const bool points_may_group =
      table->points_may_group && std::ranges::none_of(rows, has_decimal_point);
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
    datasets.push_back(RowReader(row, diagnostics).read(points_may_group));
  }
  return datasets;
}

}  // namespace muster::datasets

#include "view/results/sheets.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "base/unicode.h"
#include "view/results/groups.h"
#include "view/results/sweep.h"
#include "view/text/number_column.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;
using Statistic = ResultColumn::Statistic;

constexpr size_t kWidestParam = 60;

const Cell& dash() {
  static const Cell cell("-", Ink::kDim);
  return cell;
}

double number_at(const ResultRow& row, size_t place) {
  const auto* number = std::get_if<double>(&row[place]);
  return number != nullptr ? *number : NAN;
}

// Tells the rows that have a column's best value.
struct BestMark {
  size_t place = 0;
  double value = NAN;  // NaN unless some row is worse.
  bool is_stale = false;

  Ink ink_for(const ResultRow& row) const {
    const bool is_best = number_at(row, place) == value && row.has_finished() && !row.is_unscored &&
                         row.is_stale == is_stale;
    return is_best ? Ink::kBold : Ink::kPlain;
  }
};

using MakeCell = std::function<Cell(const ResultRow& row)>;

class SheetMaker {
 public:
  SheetMaker(const Results& results, Rows rows)
      : results_(results),
        rows_(std::move(rows)),
        counted_(candidates(rows_)),
        step_(rows_.front()->step) {}

  Sheet make(const Places& columns) && {
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t place = columns[i];
      const Statistic statistic = results_.columns[place].statistic;
      if (statistic == Statistic::kMean && i + 3 < columns.size() && columns[i + 3] == place + 3) {
        add_summary(place);
        i += 3;
      } else {
        statistic == Statistic::kCount ? add_count(place) : add_plain(place);
      }
    }
    sheet_.more.count = rows_.size();
    sheet_.more.make = [rows = std::move(rows_), makers = std::move(makers_)](size_t row) {
      std::vector<Cell> cells;
      cells.reserve(makers.size());
      for (const MakeCell& cell_of : makers) cells.push_back(cell_of(*rows[row]));
      return cells;
    };
    return std::move(sheet_);
  }

 private:
  // A column without any text is left out.
  void add(Sheet::Column column, MakeCell cell_of) {
    const auto is_empty = [&](const ResultRow* row) { return cell_of(*row).text.empty(); };
    if (std::ranges::all_of(rows_, is_empty)) return;
    sheet_.columns.push_back(std::move(column));
    makers_.push_back(std::move(cell_of));
  }

  BestMark best_of(size_t place) const {
    const ResultColumn& column = results_.columns[place];
    const auto goal = column.goal_in(step_);
    if (!goal || column.source != Source::kMetric || column.statistic > Statistic::kMean ||
        counts_progress({column.subject.empty() ? column.name : column.subject})) {
      return {place};
    }
    double low = NAN;
    double high = NAN;
    for (const ResultRow* row : counted_) {
      low = std::fmin(low, number_at(*row, place));
      high = std::fmax(high, number_at(*row, place));
    }
    if (counted_.empty() || low == high) return {place};
    return {place, goal == Goal::kMin ? low : high, counted_.front()->is_stale};
  }

  void add_plain(size_t place) {
    const ResultColumn& column = results_.columns[place];
    NumberColumn numbers;
    for (const ResultRow* row : rows_) numbers.add(number_at(*row, place));
    const BestMark best = best_of(place);
    const bool is_number = column.source == Source::kMetric || column.source == Source::kUsage ||
                           place == Results::kId || place == Results::kSeconds;
    add({column.heading_in(step_), is_number}, [=](const ResultRow& row) -> Cell {
      const ResultValue& value = row[place];
      if (std::holds_alternative<Missing>(value)) return dash();
      if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "";
      if (const auto* number = std::get_if<double>(&value)) {
        if (place == Results::kSeconds) return fmt::format("{:.2f}", *number);
        return {numbers.format(*number), best.ink_for(row)};
      }
      std::string text = text_in(value);
      if (place != Results::kState) return ellipsize(printable(text), kWidestParam);
      if (row.is_pruned) text += " (pruned)";
      if (row.is_stale) return {text + " (stale)", Ink::kYellow};
      return {text, ink_of(row.state)};
    });
  }

  // Counts of failed, missing, stale and pruned tasks are shown only where there are any.
  void add_count(size_t place) {
    const std::string& name = results_.columns[place].name;
    const bool is_n = name == "n" || name == "muster.n";
    if (is_n) n_ = place;
    const auto is_zero = [=](const ResultRow* row) { return number_at(*row, place) == 0; };
    if (!is_n && std::ranges::all_of(rows_, is_zero)) return;
    add({name, true}, [=](const ResultRow& row) {
      const Ink warning = name.ends_with("failed") ? Ink::kRed : Ink::kYellow;
      return Cell(text_in(row[place]), is_n || is_zero(&row) ? Ink::kPlain : warning);
    });
  }

  // "0.31 ± 0.02", and beside it the interval.
  void add_summary(size_t mean) {
    const ResultColumn& column = results_.columns[mean];
    NumberColumn numbers(NumberColumn::kRough);
    bool has_spread = false;
    for (const ResultRow* row : rows_) {
      numbers.add(number_at(*row, mean));
      numbers.add_spread(number_at(*row, mean + 1));
      numbers.add_spread(number_at(*row, mean + 2));
      has_spread |= number_at(*row, mean + 1) > 0;
    }
    const BestMark best = best_of(mean);
    const std::string unit = column.unit_in(step_);
    add({column.subject + (unit.empty() ? "" : " [" + unit + "]"), true},
        [=, n = n_](const ResultRow& row) {
          if (!row.has(mean)) return Cell();
          if (number_at(row, mean + 3) == 0) return dash();
          std::string text = numbers.format(number_at(row, mean));
          const double deviation = number_at(row, mean + 1);
          if (has_spread && std::isfinite(deviation)) text += " ± " + numbers.format(deviation);
          if (!n || number_at(row, mean + 3) != number_at(row, *n)) {
            text += fmt::format(" (n={})", text_in(row[mean + 3]));
          }
          if (row.is_stale) text += " (stale)";
          return Cell(text, best.ink_for(row));
        });
    if (!has_spread) return;
    add({"95% CI", true}, [=](const ResultRow& row) {
      const double margin = number_at(row, mean + 2);
      return std::isfinite(margin) ? Cell("±" + numbers.format(margin), Ink::kDim) : dash();
    });
  }

  const Results& results_;
  Rows rows_;
  Rows counted_;
  size_t step_;
  std::optional<size_t> n_;
  Sheet sheet_;
  std::vector<MakeCell> makers_;  // One for each of its columns.
};

}  // namespace

std::vector<Sheet> sheets_of(const Results& results, const Places& columns) {
  std::vector<Sheet> sheets;
  for (size_t step = 0; step < results.steps.size(); ++step) {
    Rows rows = rows_of(results, step);
    if (rows.empty()) continue;
    Sheet sheet = SheetMaker(results, std::move(rows)).make(columns);
    if (results.steps.size() > 1) sheet.title = results.steps[step];
    if (!sheet.columns.empty()) sheets.push_back(std::move(sheet));
  }
  return sheets;
}

}  // namespace muster

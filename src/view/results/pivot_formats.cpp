#include "view/results/pivot_formats.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;
using Statistic = ResultColumn::Statistic;
using Subject = PivotTable::Subject;

constexpr size_t kWidestLabel = 60;

// "n" comes first.
Places count_columns(const Results& groups) {
  Places counts = groups.column_order();
  std::erase_if(counts,
                [&](size_t place) { return groups.columns[place].statistic != Statistic::kCount; });
  return counts;
}

double count_at(const ResultRow& group, size_t place) {
  return number_in(group[place]).value_or(0);
}

std::string short_label(const ResultValue& value) {
  return ellipsize(printable(text_in(value)), kWidestLabel);
}

class PivotSheets {
 public:
  PivotSheets(const PivotTable& table, size_t width, std::vector<Sheet>& sheets)
      : table_(table),
        groups_(*table.groups),
        counts_(count_columns(groups_)),
        width_(width),
        sheets_(sheets) {
    for (const PivotTable::Line& line : table.lines) {
      for (const ResultRow* cell : line.cells) {
        if (cell != nullptr) usual_n_ = std::max(usual_n_, count_at(*cell, counts_.front()));
      }
    }
    // A word speaks for itself, and "0.1" or "true" does not.
    has_plain_words_ = std::ranges::all_of(table.values, [&](const ResultRow* value) {
      const std::string text = to_lower(text_in((*value)[table.pivot]));
      return !text.empty() && !parse_number(text) && text != "true" && text != "false";
    });
  }

  void add(bool side_by_side) {
    add_parts(table_.subjects, side_by_side);
    sheets_.back().legend = legend();
  }

 private:
  void add_parts(std::span<const Subject> subjects, bool side_by_side) {
    Sheet whole = sheet_of(subjects, 0, table_.values.size());
    if (side_by_side && fits(whole)) return sheets_.push_back(std::move(whole));
    for (size_t i = 0; i < subjects.size(); ++i) {
      for (size_t first = 0, end = 0; first < table_.values.size(); first = end) {
        end = table_.values.size();
        while (end > first + 1 && !fits(sheet_of(subjects.subspan(i, 1), first, end))) --end;
        sheets_.push_back(sheet_of(subjects.subspan(i, 1), first, end));
      }
    }
  }

  bool fits(Sheet sheet) const {
    if (width_ == SIZE_MAX) return true;
    sheet.note.clear();
    return fits_width(sheets_text({std::move(sheet)}, "table", Style()), width_);
  }

  // With the pivot's values from `first` to before `end`.
  Sheet sheet_of(std::span<const Subject> subjects, size_t first, size_t end) const {
    Sheet sheet{groups_.steps.size() > 1 ? groups_.steps[table_.step] : ""};
    if (!table_.averaged.empty())
      sheet.note = fmt::format("Each cell averages over {}.", some_of(table_.averaged));
    sheet.rows.resize(table_.lines.size());
    for (const size_t key : table_.keys) {
      sheet.columns.push_back({groups_.columns[key].name});
      for (size_t row = 0; row < sheet.rows.size(); ++row)
        sheet.rows[row].emplace_back(short_label((*table_.lines[row].label)[key]));
    }
    for (const Subject& subject : subjects) {
      for (size_t value = first; value < end; ++value) add_column(subject, value, sheet);
    }
    return sheet;
  }

  void add_column(const Subject& subject, size_t value, Sheet& sheet) const {
    const ResultColumn& measured = groups_.columns[subject.column];
    const bool is_mean = measured.statistic == Statistic::kMean;
    const std::string unit = measured.unit_in(table_.step);
    Sheet::Column column{
        heading_of(*table_.values[value]), true,
        (is_mean ? measured.subject : measured.name) + (unit.empty() ? "" : " [" + unit + "]")};
    for (size_t row = 0; row < sheet.rows.size(); ++row) {
      const ResultRow* group = table_.lines[row].cells[value];
      Cell& cell = sheet.rows[row].emplace_back("-", Ink::kDim);
      Sheet::Suffix& suffix = column.suffixes.emplace_back();
      if (group == nullptr || !group->has(subject.column)) continue;
      if (!is_mean) {
        cell = short_label((*group)[subject.column]);
        continue;
      }
      suffix.remark = remark_on(*group, subject.column);
      if (const auto mean = number_in((*group)[subject.column]))
        cell = {table_.format(subject, *mean),
                subject.best.contains(group) ? Ink::kBold : Ink::kPlain};
      const double spread = number_in((*group)[subject.column + 1]).value_or(NAN);
      if (std::isfinite(spread)) suffix.spread = table_.format(subject, spread);
    }
    sheet.columns.push_back(std::move(column));
  }

  std::string heading_of(const ResultRow& value) const {
    const std::string& name = groups_.columns[table_.pivot].name;
    if (!value.has(table_.pivot)) return "no " + name;
    return (has_plain_words_ ? "" : name + "=") + short_label(value[table_.pivot]);
  }

  // "n=2, 1 failed"
  std::string remark_on(const ResultRow& group, size_t mean) const {
    std::vector<std::string> parts;
    const double values = count_at(group, mean + 3);
    if (values != usual_n_ && count_at(group, counts_.front()) > 0)
      parts.push_back(fmt::format("n={}", values));
    for (const size_t count : std::span(counts_).subspan(1)) {
      const std::string name = replace_all(groups_.columns[count].name, "muster.", "");
      if (count_at(group, count) == 0) continue;
      parts.push_back(name == "stale" && group.is_stale
                          ? name
                          : fmt::format("{} {}", count_at(group, count), name));
    }
    if (groups_.code && text_in(group[*groups_.code]).find(kBetweenCodes) != kNowhere)
      parts.emplace_back("mixed code");
    return join(parts, ", ");
  }

  std::string legend() const {
    using enum PivotTable::Bold;
    std::vector<std::string> sentences;
    if (usual_n_ > 1) {
      const bool has_only_seeds = table_.averaged.empty() && !table_.seeds.empty();
      sentences.push_back(fmt::format("Mean ± standard deviation{}, n={}.",
                                      has_only_seeds ? " over " + some_of(table_.seeds) : "",
                                      usual_n_));
    }
    if (std::ranges::any_of(table_.subjects,
                            [](const Subject& one) { return !one.best.empty(); })) {
      sentences.push_back(fmt::format("Bold: best of {}.", table_.bold == kColumn ? "its column"
                                                           : table_.bold == kRow  ? "its row"
                                                                                  : "all"));
    }
    return join(sentences, " ");
  }

  const PivotTable& table_;
  const Results& groups_;
  Places counts_;
  size_t width_;
  std::vector<Sheet>& sheets_;
  double usual_n_ = 0;
  bool has_plain_words_ = false;
};

class PivotRows {
 public:
  void add(const PivotTable& table) {
    const Results& groups = *table.groups;
    const Places counts = count_columns(groups);
    flat_.steps = groups.steps;
    for (const PivotTable::Line& line : table.lines) {
      flat_.rows.push_back({table.step});
      flat_.rows.back().set(Results::kStep, groups.steps[table.step]);
      for (const size_t key : table.keys) {
        const ResultColumn& column = groups.columns[key];
        const size_t place =
            key <= Results::kDir ? key : flat_.column_for(column.name, column.source);
        if (std::ranges::count(keys_, place) == 0) keys_.push_back(place);
        flat_.rows.back().set(place, (*line.label)[key]);
      }
      for (const Subject& subject : table.subjects) {
        for (size_t value = 0; value < table.values.size(); ++value)
          add_cell(table, subject, value, line.cells[value]);
      }
      for (size_t value = 0; value < table.values.size(); ++value) {
        const ResultRow* group = line.cells[value];
        for (const size_t count : counts)
          set(table, groups.columns[count], value,
              group != nullptr ? count_at(*group, count) : 0.0);
      }
    }
  }

  ResultView finish() && {
    keys_.insert(keys_.end(), cells_.begin(), cells_.end());
    return {std::move(flat_), std::move(keys_)};
  }

 private:
  void add_cell(const PivotTable& table, const Subject& subject, size_t value,
                const ResultRow* group) {
    const std::vector<ResultColumn>& columns = table.groups->columns;
    const bool is_mean = columns[subject.column].statistic == Statistic::kMean;
    for (size_t place = subject.column; place <= subject.column + (is_mean ? 3 : 0); ++place) {
      const ResultValue none =
          columns[place].statistic == Statistic::kValues ? ResultValue(0.0) : Missing();
      set(table, columns[place], value,
          group != nullptr && group->has(place) ? (*group)[place] : none);
    }
    if (is_mean)
      set(table, {columns[subject.column].subject + "_best"}, value, subject.best.contains(group));
  }

  void set(const PivotTable& table, const ResultColumn& column, size_t value, ResultValue content) {
    const auto [known, is_new] = places_.try_emplace(
        fmt::format("{}[{}={}]", column.name, table.groups->columns[table.pivot].name,
                    text_in((*table.values[value])[table.pivot])),
        flat_.columns.size());
    if (is_new) {
      flat_.columns.push_back(
          {.name = known->first, .source = column.source, .statistic = column.statistic});
      cells_.push_back(known->second);
    }
    flat_.rows.back().set(known->second, std::move(content));
  }

  Results flat_;
  Places keys_ = {Results::kStep};
  Places cells_;
  std::map<std::string, size_t> places_;  // Of the cells' columns, by name.
};

}  // namespace

std::vector<Sheet> pivot_sheets(const Pivot& pivot, bool side_by_side, size_t width) {
  std::vector<Sheet> sheets;
  for (const PivotTable& table : pivot.tables) PivotSheets(table, width, sheets).add(side_by_side);
  return sheets;
}

ResultView pivot_rows(const Pivot& pivot) {
  PivotRows rows;
  for (const PivotTable& table : pivot.tables) rows.add(table);
  return std::move(rows).finish();
}

}  // namespace muster

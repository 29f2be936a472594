// What the figures of results share. Private to this module.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "view/charts/charts.h"
#include "view/results/sweep.h"

namespace muster::page {

// A value of --plot: "loss", "y=loss,x=lr,by=model,log=x" or "curve=loss,x=epoch".
struct PlotSpec {
  size_t y = 0;
  bool is_curve = false;
  std::optional<size_t> x, by;
  std::optional<std::string> log;

  void apply_log(charts::LineChart& chart) const;
};

std::vector<PlotSpec> plot_specs(const Results& results, const ResultOptions& options);

// Lays the values of a column along an axis: as numbers if they all are, and else in their order.
class ColumnAxis {
 public:
  ColumnAxis(const Results& results, const Rows& rows, size_t column);

  const charts::Axis& axis() const { return axis_; }
  size_t value_count() const { return places_.size(); }
  double place_of(const ResultRow& row) const;  // NaN for a row without a value.

 private:
  size_t column_;
  charts::Axis axis_;
  std::map<std::string, double> places_;
};

// Groups in the order of the tables, where words stand as the campaign lists them.
std::vector<Rows> listed_groups(const Results& results, const Rows& rows, const Places& columns);

// The columns that, besides `x`, tell the settings of a sweep apart; and the runs of a comparison.
Places series_columns(const Sweep& sweep, const Rows& rows, size_t x);

std::string names_of(const Results& results, const Places& columns);  // "lr, model"
std::string values_of(const ResultRow& row, const Places& columns);   // "0.1, vit"
// "train: TITLE" in a run of several steps.
std::string title_in(const Results& results, size_t step, const std::string& title);

// Sentences for a caption, each with a space after it, or nothing.
std::string spread_note(const Results& results, const Sweep& sweep, std::string_view mark);
std::string absence_note(const Results& results, const Rows& rows, size_t column);

// The `most` groups whose mean is best, in their order.
std::vector<Rows> best_groups(std::vector<Rows> groups, size_t column, std::optional<Goal> goal,
                              size_t most);
// "The best 8 of 20 settings. ", or "The first" without a goal.
std::string choice_note(std::optional<Goal> goal, size_t most, size_t all);
// Words on the stale and pruned tasks, and on different code, among those behind a figure.
std::string lineage_note(const Results& results, const Rows& rows);

}  // namespace muster::page

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "view/results/comparison.h"
#include "view/results/formats.h"
#include "view/text/number_column.h"

namespace muster {
namespace {

using Verdict = Change::Verdict;

// In the order of Change::Verdict.
constexpr std::array<std::string_view, 7> kVerdicts = {"same",   "better", "worse", "unknown",
                                                       "broken", "higher", "lower"};

Cell verdict_cell(const Change& change) {
  if (change.verdict == Verdict::kSame && (change.low > 0 || change.high < 0)) {
    const char* direction = change.share > 0 ? "higher" : "lower";
    if (change.goal) direction = change.is_for_the_worse ? "worse" : "better";
    return {fmt::format("perhaps {}", direction), Ink::kYellow};
  }
  switch (change.verdict) {
    case Verdict::kSame: return {change.share == 0 ? "same" : "within noise", Ink::kDim};
    case Verdict::kBetter: return {"better", Ink::kGreen};
    case Verdict::kWorse: return {"worse", Ink::kRed};
    case Verdict::kBroken: return {"broken", Ink::kRed};
    case Verdict::kHigher: return {"higher", Ink::kYellow};
    case Verdict::kLower: return {"lower", Ink::kYellow};
    case Verdict::kUnknown: break;
  }
  return {std::isnan(change.share) ? "unknown" : "no repeats", Ink::kYellow};
}

std::string summary_text(const Summary& summary, const NumberColumn& numbers) {
  if (summary.n == 0) return "-";
  return numbers.format(summary.mean) +
         (std::isfinite(summary.deviation) ? " ± " + numbers.format(summary.deviation) : "");
}

// The changes are of one metric of one step.
Sheet sheet_of(std::span<const Change> changes, const Results& results, const Places& axes) {
  const size_t step = changes.front().step;
  const ResultColumn& metric = results.columns[changes.front().metric];
  const auto goal = metric.goal_in(step);
  Sheet sheet{fmt::format("{}{} ({})", results.steps.size() > 1 ? results.steps[step] + ": " : "",
                          metric.heading_in(step),
                          !goal                ? "no goal is given"
                          : goal == Goal::kMin ? "lower is better"
                                               : "higher is better")};
  for (const size_t axis : axes) sheet.columns.push_back({results.columns[axis].name});
  for (const char* heading : {"A", "B", "n", "change", "95% CI"})
    sheet.columns.push_back({heading, true});
  sheet.columns.push_back({"verdict"});
  const bool has_marks =
      std::ranges::any_of(changes, [](const Change& change) { return !change.marks.empty(); });
  if (has_marks) sheet.columns.push_back({"note"});

  NumberColumn numbers(NumberColumn::kRough);
  for (const Change& change : changes) {
    for (const Summary& summary : {change.a, change.b}) {
      numbers.add(summary.mean);
      numbers.add_spread(summary.deviation);
    }
  }
  for (const Change& change : changes) {
    std::vector<Cell>& row = sheet.rows.emplace_back();
    if (change.setting != nullptr) {
      for (const size_t axis : axes) row.emplace_back(text_in((*change.setting)[axis]));
      row.insert(row.end(), {summary_text(change.a, numbers), summary_text(change.b, numbers),
                             fmt::format("{}, {}", change.a.n, change.b.n)});
    } else {
      row.emplace_back("(all)");
      row.resize(axes.size() + 3);
    }
    row.emplace_back(percent_text(change.share));
    row.emplace_back(std::isfinite(change.low)
                         ? percent_text(change.low) + " to " + percent_text(change.high)
                         : "-");
    row.push_back(verdict_cell(change));
    if (has_marks) row.emplace_back(change.marks, Ink::kYellow);
  }
  return sheet;
}

void write_summary(JsonWriter& json, const Summary& summary) {
  json.begin_object().key("n").integer(static_cast<int64_t>(summary.n)).key("mean");
  summary.n > 0 ? write_measurement(json, summary.mean) : static_cast<void>(json.null());
  json.key("std").number(summary.deviation).end_object();
}

}  // namespace

std::string percent_text(double share) {
  if (std::isnan(share)) return "-";
  return std::abs(share) < 1e4 ? fmt::format("{:+.1f}%", 100 * share)
                               : fmt::format("{:+.2g}%", 100 * share);
}

std::vector<Sheet> Comparison::sheets() const {
  std::vector<Sheet> all;
  for (size_t from = 0, to = 0; from < changes_.size(); from = to) {
    const Change& first = changes_[from];
    while (to < changes_.size() && changes_[to].step == first.step &&
           changes_[to].metric == first.metric)
      ++to;
    all.push_back(
        sheet_of(std::span(changes_).subspan(from, to - from), results_, axes_of(first.step)));
  }
  return all;
}

void Comparison::write_changes(JsonWriter& json) const {
  json.begin_array();
  for (const Change& change : changes_) {
    json.begin_object().key("step").string(results_.steps[change.step]);
    json.key("metric").string(results_.columns[change.metric].name).key("params");
    if (change.setting == nullptr) {
      json.null();
    } else {
      json.begin_object();
      for (const size_t axis : axes_of(change.step)) {
        json.key(results_.columns[axis].name).string(text_in((*change.setting)[axis]));
      }
      write_summary(json.end_object().key("a"), change.a);
      write_summary(json.key("b"), change.b);
    }
    json.key("change").number(change.share).key("low").number(change.low);
    json.key("high").number(change.high).key("p").number(change.p);
    json.key("stale").boolean(change.is_stale);
    json.key("verdict").string(kVerdicts[static_cast<size_t>(change.verdict)]).end_object();
  }
  json.end_array();
}

}  // namespace muster

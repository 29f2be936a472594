#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/strings.h"
#include "search/importance.h"
#include "search/trials/findings.h"
#include "view/charts/charts.h"
#include "view/page/figures.h"
#include "view/text/style.h"

namespace muster::page {
namespace {

using search::Score;
using search::Study;
using LineLook = charts::ParallelChart::Line::Look;
using SeriesLook = charts::Series::Look;

constexpr size_t kMostParallelAxes = 11;
constexpr size_t kMostParallelLines = 400;
constexpr size_t kMostImportances = 12;
constexpr double kSearchLogRatio = 30;

// The metric's axis, and the worst value that it is to show. One run that has blown up must not
// squeeze all others into a line.
std::pair<charts::Axis, double> metric_axis(const search::Rule& rule, const Study& study) {
  constexpr double kFence = 10;  // Times the distance from the best value to the upper quartile.
  std::vector<double> values;
  for (const Study::Entry& trial : study.trials()) {
    if (std::isfinite(trial.score.value)) values.push_back(trial.score.value);
  }
  std::ranges::sort(values, [&](double a, double b) { return is_better(a, b, rule.goal); });
  if (values.empty()) return {{.title = rule.metric}, NAN};
  const auto is_beyond_fence = [&, best = values.front(),
                                quartile = values[values.size() * 3 / 4]](double value) {
    const bool by_factors = rule.goal == Goal::kMin && best > 0;
    return quartile != best && std::abs(value - best) > kFence * std::abs(quartile - best) &&
           (!by_factors || value > quartile * kSearchLogRatio);
  };
  std::erase_if(values, is_beyond_fence);
  return {{.title = rule.metric, .is_log = charts::suits_log_axis(values, kSearchLogRatio)},
          values.back()};
}

class StudyPlotter {
 public:
  StudyPlotter(const search::Rule& rule, const Study& study)
      : rule_(rule), study_(study), landscape_(search::landscape_of(rule, study)) {
    std::tie(metric_axis_, worst_) = metric_axis(rule, study);
    std::vector<search::Trial> current = landscape_.trials;
    std::erase_if(current, [](const search::Trial& trial) { return trial.is_stale; });
    importances_ = search::importances(landscape_.dimensions, current);
    by_importance_.resize(rule.params.size());
    std::iota(by_importance_.begin(), by_importance_.end(), 0);
    if (importances_.empty()) return;
    std::ranges::stable_sort(by_importance_, std::greater(),
                             [&](size_t place) { return importances_[place]; });
  }

  Figures plot() const {
    if (std::isnan(worst_)) return {};
    Figures figures = {history()};
    if (rule_.params.size() > 1 && !importances_.empty()) figures.push_back(importance());
    if (rule_.params.size() > 1 && importances_.empty())
      figures.back().caption += "The trials do not yet tell which parameters matter.";
    if (study_.best() != nullptr) figures.push_back(parallel_coordinates());
    return figures;
  }

 private:
  std::string title(std::string_view what) const {
    return fmt::format("{} of the {}", what, study_.title());
  }

  bool is_off_scale(double value) const { return is_better(worst_, value, rule_.goal); }

  Figure history() const {
    charts::Series finished{
        "finished", study_.trials().size() > 200 ? SeriesLook::kDots : SeriesLook::kMarkers};
    charts::Series leading{"best so far", SeriesLook::kCurve};
    charts::Series stale{"stale", finished.look};
    charts::Series cut{"cut short", SeriesLook::kRings};
    int64_t off_scale = 0;
    int64_t without_value = 0;
    double best = NAN;
    for (const auto& [number, setting, score] : study_.trials()) {
      const charts::Point point{static_cast<double>(number), score.value};
      if (score.fate == Score::Fate::kRunning) continue;
      if ((score.fate != Score::Fate::kScored && score.fate != Score::Fate::kCutShort) ||
          !std::isfinite(score.value)) {
        ++without_value;
      } else if (is_off_scale(score.value)) {
        ++off_scale;
      } else {
        (score.fate == Score::Fate::kCutShort ? cut
         : score.is_stale                     ? stale
                                              : finished)
            .points.push_back(point);
        if (!score.competes() || !is_better(score.value, best, rule_.goal)) continue;
        if (!std::isnan(best)) leading.points.push_back({point.x, best});
        leading.points.push_back({point.x, best = score.value});
      }
    }
    if (!std::isnan(best))
      leading.points.push_back({static_cast<double>(study_.trials().back().number), best});

    charts::LineChart chart{
        .x = {.title = "trial"}, .y = metric_axis_, .series = {finished, leading, stale, cut}};
    for (charts::Series& series : chart.series) {
      if (series.points.empty()) series.name.clear();
    }
    std::vector<std::string> absent;
    if (without_value > 0) absent.push_back(count_of(without_value, "trial") + " without a result");
    if (off_scale > 0) absent.push_back(count_of(off_scale, "trial") + " far worse than these");
    const std::string caption =
        std::string(cut.points.empty()
                        ? ""
                        : "A trial that was cut short shows the value that it had then. ") +
        (absent.empty() ? "" : "Not shown: " + join(absent, " and ") + ". ");
    return {title("History"), caption, charts::draw(chart, title("History"))};
  }

  Figure importance() const {
    charts::BarChart chart{.y = {.title = "importance [%]"}, .parts = {"importance"}};
    for (const size_t place : by_importance_) {
      if (chart.bars.size() < kMostImportances)
        chart.bars.push_back(
            {.label = rule_.params[place].name, .values = {100 * importances_[place]}});
    }
    const std::string heading =
        fmt::format("Importance of the parameters in the {}", study_.title());
    return {heading,
            fmt::format("Each one's share in how {} varies over the ranges, with its interactions, "
                        "as a model of these trials estimates it.",
                        rule_.metric),
            charts::draw(chart, heading)};
  }

  charts::Axis axis_for(size_t place) const {
    const search::Dimension& dimension = landscape_.dimensions[place];
    const std::vector<std::string>& labels = landscape_.labels[place];
    charts::Axis axis{
        .title = rule_.params[place].name,
        .is_log = dimension.is_logarithmic || charts::suits_log_axis(dimension.levels, 7.9),
        .is_categorical = !labels.empty()};
    for (const std::string& label : labels)
      axis.ticks.push_back({static_cast<double>(axis.ticks.size()), label});
    constexpr int64_t kMostLevelTicks = 10;
    const int64_t count = dimension.count().value_or(INT64_MAX);
    for (int64_t i = 0; labels.empty() && count <= kMostLevelTicks && i < count; ++i)
      axis.ticks.push_back({dimension.nth(i), format_metric(dimension.nth(i))});
    return axis;
  }

  // The current trials that have ended: first the scored ones, from the best on.
  std::vector<size_t> ranked_trials() const {
    const std::vector<Study::Entry>& trials = study_.trials();
    std::vector<size_t> places;
    for (size_t place = 0; place < trials.size(); ++place) {
      const Score& score = trials[place].score;
      if (!score.is_stale && score.fate != Score::Fate::kRunning &&
          score.fate != Score::Fate::kCancelled)
        places.push_back(place);
    }
    const auto value_of = [&](size_t place) {
      return trials[place].score.competes() ? trials[place].score.value : NAN;
    };
    std::ranges::stable_sort(places, [&](size_t a, size_t b) {
      return is_better(value_of(a), value_of(b), rule_.goal);
    });
    return places;
  }

  Figure parallel_coordinates() const {
    Places shown(by_importance_.begin(),
                 by_importance_.begin() +
                     static_cast<ptrdiff_t>(std::min(by_importance_.size(), kMostParallelAxes)));
    std::ranges::sort(shown);
    charts::ParallelChart chart;
    for (const size_t place : shown) chart.axes.push_back(axis_for(place));
    chart.axes.push_back(metric_axis_);

    const std::vector<size_t> ranked = ranked_trials();
    const size_t stride = (ranked.size() + kMostParallelLines - 1) / kMostParallelLines;
    const size_t good = std::max<size_t>(ranked.size() / 5, 1);
    for (size_t rank = 0; rank < ranked.size(); rank += stride) {
      const auto& [number, setting, score] = study_.trials()[ranked[rank]];
      const bool is_cut = score.fate == Score::Fate::kCutShort;
      auto& line = chart.lines.emplace_back();
      line.look = is_cut              ? LineLook::kCutShort
                  : !score.competes() ? LineLook::kFailed
                  : rank == 0         ? LineLook::kBest
                  : rank <= good      ? LineLook::kGood
                                      : LineLook::kPlain;
      for (const size_t place : shown)
        line.values.push_back(landscape_.trials[ranked[rank]].setting[place]);
      const double value = is_cut || score.competes() ? score.value : NAN;
      line.values.push_back(std::isfinite(value) && is_off_scale(value) ? worst_ : value);
      line.tip = fmt::format("trial {}: {}", number, format_metric(value));
    }
    std::string caption = "A line for each current trial, through its values. ";
    if (stride > 1)
      caption = fmt::format("A line for one in {} trials, through its values. ", stride);
    if (shown.size() < rule_.params.size())
      caption += fmt::format("{} of {} parameters are shown. ", shown.size(), rule_.params.size());
    if (std::ranges::any_of(ranked, [&](size_t place) {
          const double value = study_.trials()[place].score.value;
          return std::isfinite(value) && is_off_scale(value);
        }))
      caption += "Values far worse than the others end at the worst of those.";
    return {title("Parallel coordinates"), caption,
            charts::draw(chart, title("Parallel coordinates")), true};
  }

  const search::Rule& rule_;
  const Study& study_;
  search::Landscape landscape_;
  charts::Axis metric_axis_;
  double worst_ = NAN;
  std::vector<double> importances_;
  Places by_importance_;
};

}  // namespace

Figures search_figures(const search::Rule& rule, const Study& study) {
  return StudyPlotter(rule, study).plot();
}

}  // namespace muster::page

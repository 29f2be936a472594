#include "cli/clean_ranking.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "cli/results_shared.h"
#include "view/results/columns.h"
#include "view/results/sweep.h"

namespace muster::cli {
namespace {

using search::Score;
using search::TrialPart;

struct RankedSetting {
  std::string label;
  std::vector<TaskId> tasks;
  Score score;

  // An infinite value is a value too.
  bool has_value() const {
    return score.fate == Score::Fate::kScored ||
           (score.fate == Score::Fate::kDiverged && std::isinf(score.value));
  }
  bool is_out() const {
    return score.fate == Score::Fate::kCutShort || score.fate == Score::Fate::kDiverged;
  }
};

class Ranker {
 public:
  Ranker(RunView& view, const TaskGraph& graph, const TaskIds& selected, int64_t count,
         const ResultOptions& options)
      : view_(view), graph_(graph), selected_(selected), count_(count), options_(options) {}

  Ranking rank(const std::string& metric) && {
    ResultLoader loader;
    loader.load(view_, {});
    results_ = std::move(loader.results);
    complete_columns(results_, options_);
    const Places places = results_.look_up(metric, "by", true);
    if (places.empty()) return {};
    column_ = places.front();
    sweeps_ = sweeps_of(results_, options_);
    for (const Sweep& sweep : sweeps_) {
      const auto has_it = [&](const ResultRow* row) { return row->has(column_); };
      if (std::ranges::any_of(sweep.rows, has_it)) rank_step(sweep);
    }
    for (const search::Study& study : view_.studies()) {
      if (study.best() != nullptr)
        ranking_.best.insert(study.best()->score.tasks.begin(), study.best()->score.tasks.end());
    }
    return std::move(ranking_);
  }

 private:
  const TaskGraph::Node& node_of(const ResultRow* row) const {
    return graph_.tasks().at(row->id());
  }

  // A follower's settings are those of the step that it follows.
  const Sweep& settings_sweep_of(const Sweep& scored) const {
    for (const ResultRow* row : scored.rows) {
      const auto writer = node_of(row).writer;
      for (const Sweep& sweep : sweeps_) {
        if (writer && results_.steps[sweep.step] == graph_.tasks().at(*writer).step) return sweep;
      }
    }
    return scored;
  }

  void rank_step(const Sweep& scored) {
    goal_ = results_.columns[column_].require_goal_in(scored.step, "--keep-best");
    const Sweep& sweep = settings_sweep_of(scored);
    has_judges_ = &sweep != &scored;
    judges_.clear();
    for (const ResultRow* row : scored.rows) {
      ranking_.unranked.insert(row->id());
      if (const auto writer = node_of(row).writer) judges_[*writer].push_back(row);
    }
    for (const ResultRow* row : sweep.rows) ranking_.unranked.insert(row->id());

    Places axes = sweep.axes;
    Places per = listed_columns(results_, options_, "per");
    const auto& rule = view_.search();
    const Places trial = results_.find(kTrialParam);
    if (rule && !trial.empty() && std::ranges::count(rule->steps, results_.steps[sweep.step]) > 0) {
      axes = trial;
      for (const std::string& name : rule->split_by)
        std::ranges::copy(results_.find(name), std::back_inserter(per));
    }
    ranking_.lines.push_back(
        fmt::format("the best of {} by the {} {}{}:", results_.steps[sweep.step],
                    goal_ == Goal::kMin ? "lowest" : "highest", results_.columns[column_].name,
                    has_judges_ ? " of a checkpoint in " + results_.steps[scored.step] : ""));

    const auto is_selected = [&](const ResultRow* row) { return selected_.contains(row->id()); };
    const TaskIds contenders =
        std::ranges::any_of(sweep.rows, is_selected) ? selected_ : graph_.products_of(selected_);
    for (const Rows& part : group_rows(sweep.rows, per)) {
      std::vector<RankedSetting> settings;
      for (const Rows& seeds : group_rows(part, axes)) {
        RankedSetting setting = setting_of(seeds, sweep.axes);
        if (std::ranges::any_of(setting.tasks, [&](TaskId id) { return contenders.contains(id); }))
          settings.push_back(std::move(setting));
      }
      rank_settings(settings);
    }
  }

  RankedSetting setting_of(const Rows& seeds, const Places& axes) {
    RankedSetting setting{label_of(results_, *seeds.front(), axes)};
    std::vector<TrialPart> parts;
    const auto add = [&](const ResultRow* row, TrialPart::Role role, const ResultRow* writer) {
      Digester checkpoint;
      for (const char* name : {"file", "file.version"}) {
        for (const size_t place : results_.find(name)) checkpoint.add(text_in((*row)[place]));
      }
      setting.tasks.push_back(row->id());
      parts.push_back({row->id(), role, node_of(row).progress, row->is_stale,
                       number_in((*row)[column_]), Key{writer->id()}, Key{checkpoint.value()}});
    };
    for (const ResultRow* row : seeds) {
      add(row, has_judges_ ? TrialPart::Role::kWriter : TrialPart::Role::kScorer, row);
      for (const ResultRow* judge : judges_[row->id()]) add(judge, TrialPart::Role::kJudge, row);
    }
    setting.score = search::score_of(parts, goal_);
    return setting;
  }

  // Stale values are compared only with each other, and only where there are no current ones.
  void rank_settings(std::vector<RankedSetting>& settings) {
    const bool has_current = std::ranges::any_of(
        settings, [](const RankedSetting& one) { return one.has_value() && !one.score.is_stale; });
    std::erase_if(settings, [&](const RankedSetting& one) {
      return (!one.has_value() && !one.is_out()) || one.score.is_stale == has_current;
    });
    const auto value_of = [](const RankedSetting& one) {
      return one.has_value() ? one.score.value : NAN;
    };
    std::ranges::stable_sort(
        settings, [&](double a, double b) { return is_better(a, b, goal_); }, value_of);
    const double last_kept = std::ssize(settings) >= count_ ? value_of(settings[count_ - 1]) : NAN;
    for (const RankedSetting& setting : settings) {
      const bool is_beaten = is_better(last_kept, value_of(setting), goal_);
      if (!is_beaten && !setting.has_value()) continue;
      for (const TaskId id : setting.tasks) {
        ranking_.unranked.erase(id);
        (is_beaten ? ranking_.beaten : ranking_.best).insert(id);
      }
      if (is_beaten) continue;
      const int seeds = setting.score.repeats;
      ranking_.lines.push_back(
          fmt::format("  {}  {}{}", format_metric(setting.score.value), setting.label,
                      seeds > 1 ? fmt::format(" (the mean of {})", seeds) : ""));
    }
  }

  RunView& view_;
  const TaskGraph& graph_;
  const TaskIds& selected_;
  int64_t count_;
  const ResultOptions& options_;

  Results results_;
  std::vector<Sweep> sweeps_;
  size_t column_ = 0;
  Ranking ranking_;

  // Of the step that is being ranked.
  Goal goal_ = Goal::kMin;
  bool has_judges_ = false;
  std::map<TaskId, Rows> judges_;  // By their writer.
};

}  // namespace

std::string stated_metric(const RunView& view) {
  return view.search() ? view.search()->metric : "";
}

Ranking rank_tasks(RunView& view, const TaskGraph& graph, const TaskIds& selected,
                   const std::string& metric, int64_t count, const ResultOptions& options) {
  ResultOptions with_goal = options;
  if (view.search() && view.search()->metric == metric && options.all("goal").empty())
    with_goal.give("goal", {fmt::format("{}={}", metric, name_of(view.search()->goal))});
  return Ranker(view, graph, selected, count, with_goal).rank(metric);
}

}  // namespace muster::cli

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/wording.h"
#include "base/strings.h"
#include "view/page/plotting.h"
#include "view/page/sections.h"
#include "view/text/number_column.h"

namespace muster::page {
namespace {

constexpr size_t kMostBests = 3;

std::string states_bar(const StateCounts& counts) {
  std::string html;
  for (const State state : kStatesAsShown) {
    if (counts[state] == 0) continue;
    html += fmt::format(R"(<i class="{0}" style="flex:{1}" title="{1} {0}"></i>)", name_of(state),
                        counts[state]);
  }
  return R"(<div class="states" aria-hidden="true">)" + html + "</div>\n";
}

// Every attempt counts, since failed ones cost time too.
struct Effort {
  std::vector<std::pair<Timestamp, Timestamp>> spans;  // In the order of their starts.
  double cpu_seconds = 0;
  double gpu_hours = 0;
  bool has_paused = false;
};

Effort effort_of(const RunHistory& history, Timestamp now) {
  Effort effort;
  history.for_each([&](const Attempt& attempt) {
    effort.spans.emplace_back(attempt.start.at, attempt.outcome ? attempt.outcome->at : now);
    if (!attempt.outcome) return;
    const Usage& usage = attempt.outcome->usage;
    effort.cpu_seconds += std::fmax(usage[Usage::kUserSeconds] + usage[Usage::kSystemSeconds], 0);
    effort.gpu_hours += std::fmax(usage[Usage::kGpuHours], 0);
    effort.has_paused |= attempt.outcome->ending == Ending::kPaused;
  });
  std::ranges::sort(effort.spans);
  return effort;
}

Tile time_tile(const Effort& effort) {
  const double gpu_hours = effort.gpu_hours;
  Duration busy{};
  Timestamp until;
  for (const auto& [from, to] : effort.spans) {
    busy += std::max(to - std::max(from, until), Duration::zero());
    until = std::max(until, to);
  }
  return {"Time with tasks running", format_duration(busy),
          fmt::format("{} of CPU time{}", advice::time_text(effort.cpu_seconds),
                      gpu_hours > 0
                          ? fmt::format(", {} of GPU time", advice::time_text(gpu_hours * 3600))
                          : "")};
}

std::optional<Tile> best_tile(const Results& results, const Sweep& sweep, size_t metric) {
  const ResultColumn& column = results.columns[metric];
  const auto goal = column.goal_in(sweep.step);
  if (!goal && !sweep.axes.empty()) return std::nullopt;
  const Rows best = best_groups(group_rows(sweep.rows, sweep.axes), metric, goal, 1).front();
  const Summary summary = summarise(best, metric);
  if (!std::isfinite(summary.mean)) return std::nullopt;
  NumberColumn numbers(NumberColumn::kRough);
  numbers.add(summary.mean);
  numbers.add_spread(summary.deviation);
  std::vector<std::string> notes = {label_of(results, *best.front(), sweep.axes)};
  std::erase(notes, "");
  if (counted(best).front()->is_stale) notes.emplace_back("stale");
  if (best.size() > 1) {
    notes.push_back(summary.n == best.size()
                        ? fmt::format("mean of {}", summary.n)
                        : fmt::format("only {} of its {} tasks", summary.n, best.size()));
  }
  const std::string rank = sweep.axes.empty() ? "" : goal == Goal::kMin ? "Lowest " : "Highest ";
  return Tile{rank + column.heading_in(sweep.step), numbers.format(summary.mean), join(notes, ", "),
              summary.deviation > 0 ? " ± " + numbers.format(summary.deviation) : ""};
}

// By the search's own rule, for which a setting that only some seeds have finished is not the best.
std::optional<Tile> best_trial_tile(const search::Rule& rule,
                                    std::span<const search::Study> studies) {
  const search::Study* leader = nullptr;
  for (const search::Study& study : studies) {
    if (study.best() != nullptr &&
        (leader == nullptr ||
         is_better(study.best()->score.value, leader->best()->score.value, rule.goal)))
      leader = &study;
  }
  if (leader == nullptr) return std::nullopt;
  const auto& [number, setting, score] = *leader->best();
  NumberColumn numbers(NumberColumn::kRough);
  numbers.add(score.value);
  const std::string trial = fmt::format(
      "trial {}{}:", number, score.repeats > 1 ? fmt::format(", mean of {}", score.repeats) : "");
  return Tile{(rule.goal == Goal::kMin ? "Lowest " : "Highest ") + rule.metric + " of a trial",
              numbers.format(score.value),
              muster::label_of(trial, Params(leader->split().packed() + setting.packed()))};
}

}  // namespace

std::string outcome_section(const RunContent& run, std::span<const Sweep> sweeps, Timestamp now) {
  StateCounts counts;
  for (const ResultRow& row : run.results.rows) ++counts[row.state];
  const Effort effort = effort_of(run.history, now);
  std::vector<Tile> all = {
      {"Tasks that succeeded",
       fmt::format("{} of {}", with_commas(counts[State::kDone] + counts[State::kStopped]),
                   with_commas(counts.total())),
       format_counts(counts, {})},
      time_tile(effort)};
  if (const auto left = run.live ? run.live->activity.left : std::nullopt)
    all.push_back({"Time left", whole_seconds(*left), "by the tasks that have ended"});
  if (run.live && run.live->unread > 0) {
    return states_bar(counts) + tiles(all) +
           paragraph(fmt::format("The logs of {} are still being read.",
                                 count_of(run.live->unread, "task")),
                     "warn");
  }
  const size_t most = all.size() + kMostBests;
  const bool has_search = run.search && !run.search->metric.empty();
  if (auto tile = has_search ? best_trial_tile(*run.search, run.studies) : std::nullopt)
    all.push_back(std::move(*tile));
  // One metric of each step comes before the second of any.
  for (size_t round = 0; round < kMostBests; ++round) {
    for (const Sweep& sweep : sweeps) {
      const Places metrics = without_progress(run.results, sweep.metrics);
      const bool is_searched =
          has_search && std::ranges::count(run.search->steps, run.results.steps[sweep.step]) > 0;
      if (round >= metrics.size() || all.size() == most || is_searched) continue;
      if (auto tile = best_tile(run.results, sweep, metrics[round]))
        all.push_back(std::move(*tile));
    }
  }
  std::string html = states_bar(counts) + tiles(all);
  if (!run.live && (counts.ended() < counts.total() ||
                    std::ranges::any_of(run.studies, &search::Study::draws_more))) {
    html += paragraph(run.has_runner || counts[State::kRunning] + counts[State::kQueued] > 0
                          ? "The run was still going on when this page was written."
                          : "The run is not finished; 'muster run' resumes it.",
                      "warn");
  }
  if (effort.has_paused) {
    html += paragraph(
        "Tasks waited for work done elsewhere, such as jobs that they submitted. "
        "The times, machines and usage that Muster measured do not include that work.",
        "dim");
  }
  for (const std::string& warning : run.warnings)
    html += paragraph("Warning: " + warning + ".", "warn");
  return html;
}

}  // namespace muster::page

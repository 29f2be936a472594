// The pages that commands write. A mistaken option throws UsageError.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "advice/log_advice.h"
#include "advice/summary.h"
#include "view/page/figures.h"
#include "view/progress/activity.h"
#include "view/results/comparison.h"
#include "view/results/run_list.h"

namespace muster::page {

// A task that failed, was skipped or was cancelled.
struct TaskFailure {
  TaskId id = 0;
  std::string step, label, reason, dir;
  State state = State::kFailed;
};

using TraceReader = std::function<std::optional<Trace>(const std::string& task_dir)>;

// What only a page that is served has.
struct LiveContent {
  // Gives the HTML of a section that takes long: from `make`, or from an earlier call.
  using SlowSection = std::function<std::string(std::string_view heading,
                                                const std::function<std::string()>& make)>;

  RunActivity activity;
  int64_t unread = 0;  // Tasks that have ended, and whose metrics are yet to be read.
  std::map<TaskId, uint64_t> curve_versions;  // Change when curves do, other than by growing.
  SlowSection slow_section;
};

struct RunContent {
  std::string name;
  std::string note;
  bool has_runner = false;
  Results results;
  ResultOptions options;
  std::vector<std::string> warnings;
  std::vector<TaskFailure> task_failures;
  RunHistory history;
  std::function<RunAdvice()> advise;
  CurveReader read_curves;
  TraceReader read_trace;
  std::optional<search::Rule> search;
  std::vector<search::Study> studies;
  std::vector<std::string> overlays;  // From overlay_data().
  std::optional<LiveContent> live;
};

Page run_page(RunContent run);
// What another run's written page needs to draw this run's curves too.
std::string overlay_data(const RunContent& run);
// Reads no curves of a task whose logs are links that lead out of the run.
CurveReader kept_inside(std::string run_dir, CurveReader read);
// The HTML that a click on a live page opens, for the one task of `history`.
std::string task_details(const RunHistory& history, const TraceReader& read_trace);

using LinkMaker = std::function<std::string(const std::string& run_dir)>;

Page runs_page(const std::vector<ListedRun>& runs, const LinkMaker& link_to);

struct ComparisonContent {
  std::string a, b;  // What the runs are called.
  const Comparison& comparison;
  const ResultOptions& options;
  Scaling scaling;
  Sheet differences;
  std::vector<std::string> objections;  // Why --fail-if-worse fails.
  CurveReader read_curves;
};

Page comparison_page(const ComparisonContent& content);

struct TraceContent {
  std::string title, subtitle;
  const Trace& trace;
  const LogAdvice& advice;
  std::vector<std::string> notes;
};

Page trace_page(const TraceContent& content);

}  // namespace muster::page

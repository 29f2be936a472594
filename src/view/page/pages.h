// The pages that commands write. A mistaken option throws UsageError.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "advice/summary.h"
#include "view/page/figures.h"
#include "view/results/comparison.h"

namespace muster::page {

// A task that failed, was skipped or was cancelled.
struct TaskFailure {
  TaskId id = 0;
  std::string step, label, reason, dir;
  State state = State::kFailed;
};

using TraceReader = std::function<std::optional<Trace>(const std::string& task_dir)>;

struct RunContent {
  std::string name;
  bool has_runner = false;
  Results results;
  ResultOptions options;
  std::vector<std::string> warnings;
  std::vector<TaskFailure> task_failures;
  RunHistory history;
  RunAdvice advice;
  CurveReader read_curves;
  TraceReader read_trace;
  std::optional<search::Rule> search;
  std::vector<search::Study> studies;
};

Page run_page(RunContent run);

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
  const Advice& advice;
  std::vector<std::string> notes;
};

Page trace_page(const TraceContent& content);

}  // namespace muster::page

// What the commands that show results share.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "cli/output_file.h"
#include "cli/target.h"
#include "probe/metrics/task_metrics.h"
#include "view/page/pages.h"
#include "view/results/caveats.h"
#include "view/results/options.h"
#include "view/results/view.h"

namespace muster::cli {

// The options that a campaign's `results` has defaults for.
class ResultFlags {
 public:
  // `keys` are the options' names without dashes.
  void add_to(Arguments& arguments, std::initializer_list<std::string_view> keys);
  void add_for_charts_to(Arguments& arguments);

  // The flags laid over the run's defaults. Call after parsing.
  ResultOptions over(const RunRecord& run) const;

 private:
  std::map<std::string, Words> values_;
  bool is_weak_ = false;
};

// Takes in tasks, and keeps what is needed to read their curves later.
class ResultLoader {
 public:
  using Visit = std::function<void(const TaskView& task, ResultRow& row)>;

  void load(RunView& view, RunView::Query query, const Visit& visit = {});
  void add_code_column();  // load() does this if a step's tasks ran different code.

  Results results;
  Caveats caveats;

  // Nothing for a task without metrics, or after a load() without `visit`.
  std::optional<MetricReader> read_series(const ResultRow& task, size_t most_kept) const;
  // The reader is valid for as long as this loader lives.
  page::CurveReader curve_reader() const;

 private:
  struct TaskPlan {
    uint64_t dir = 0;  // The digest of the task's folder.
    std::shared_ptr<const MetricPlan> plan;
  };

  std::vector<TaskPlan> plans_;  // Sorted.
  std::vector<SharedText> code_by_row_;
};

// The page that `muster report` writes. Throws UsageError for a mistaken option.
page::Page report_on(RunView& view, const RunView::Query& query, const ResultOptions& options);

}  // namespace muster::cli

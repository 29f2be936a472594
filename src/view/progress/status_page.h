// What `muster status` prints. The page does not grow with the run, unless every task is asked for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/task_record.h"
#include "model/worker_status.h"
#include "search/trials/study.h"
#include "view/progress/activity.h"
#include "view/progress/dashboard.h"
#include "view/progress/quiet_tasks.h"
#include "view/text/table.h"

namespace muster {

class StatusPage {
 public:
  struct Heading {
    std::string name;
    std::string folder;
    std::optional<std::string> runner;  // Describes the runner, if there is one.
    std::vector<std::string> steps;
    std::vector<Card> cards;
    std::vector<WorkerStatus> workers;
    std::string note;
    std::optional<Timestamp> expected_end;
  };

  // The tasks of a small run are listed in any case.
  StatusPage(Heading heading, bool lists_every_task, const Style& style);

  void add(const TaskView& task);
  void add(const TaskTally& tally);
  void add(const std::vector<search::Study>& studies);
  std::string render() const;
  Dashboard dashboard() const;
  RunActivity activity() const;

 private:
  struct StepSummary {
    std::string name;
    StateCounts counts;
    int64_t successes = 0;
    Duration time_of_successes{};
    int64_t trial_tasks = 0;
    std::map<std::string, int64_t> waiting;  // By reason.
    std::map<std::string, int64_t> codes;    // Finished tasks, by the label of their code.
  };

  StepSummary& summary_of(const std::string& step);
  static void note_waiting(StepSummary& step, const std::string& reason, int64_t count);
  void note_nan(const TaskRecord& record);
  void add_to_lists(const TaskView& task);
  std::string condition() const;
  std::optional<Duration> estimate() const;
  std::string headline() const;
  std::string step_table() const;
  std::string waiting_lines() const;
  std::string code_lines() const;
  int64_t tasks_to_come(const StepSummary& step) const;
  int64_t tasks_to_come() const;

  Heading heading_;
  bool lists_every_task_;
  Style style_;
  Timestamp now_;

  StateCounts counts_;
  int64_t stale_ = 0;
  std::string first_stale_;
  int64_t cleaned_ = 0;
  int64_t remarks_ = 0;  // Tasks that are done, and have a reason all the same.
  std::string first_remark_;
  std::vector<SearchStanding> searches_;
  double share_to_come_ = 0;  // The trials that are yet to be drawn, for each that has been.
  QuietTasks quiet_;
  int64_t nans_ = 0;
  std::string nan_lines_;
  std::vector<StepSummary> steps_;
  Sheet every_task_;
  Sheet running_;
  std::string failures_;
};

}  // namespace muster

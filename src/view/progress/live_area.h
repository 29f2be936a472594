// What a terminal shows below the lines of a running campaign.
#pragma once

#include <map>
#include <vector>

#include "model/campaign.h"
#include "model/run_observer.h"
#include "os/throttle.h"
#include "view/progress/dashboard.h"
#include "view/progress/estimate.h"
#include "view/progress/quiet_tasks.h"

namespace muster {

class LiveArea {
 public:
  // `campaign` must outlive this object.
  LiveArea(const Campaign& campaign, const std::map<std::string, Duration>& usual_times);

  void add(TaskIndex task);  // Call in order, for tasks added since construction.
  void set_running(TaskIndex task, Timestamp since);
  void change(const TaskChange& change);
  void measure(TaskIndex task, const std::vector<MetricValue>& metrics);

  void expect(const std::vector<int64_t>& tasks_to_come);  // By step.

  std::string render(Dashboard dashboard, size_t height, const Style& style);

 private:
  void count(TaskIndex index, State state, int by);
  std::optional<Duration> estimate();
  void look_for_quiet_tasks();

  const Campaign& campaign_;
  Board board_;
  std::vector<Board::Place> places_;
  std::vector<StepWork> steps_;
  std::vector<int64_t> tasks_to_come_;  // Which count as pending in steps_.
  std::map<TaskIndex, Timestamp> running_;
  os::Throttle quiet_looks_{100, std::chrono::seconds(1)};
  QuietTasks quiet_;
  Instant began_;
  Duration busy_{};  // The time that ended attempts ran for in this launch.
};

}  // namespace muster

// What a terminal shows below the lines of a running campaign.
#pragma once

#include <map>
#include <vector>

#include "model/campaign.h"
#include "model/run_observer.h"
#include "os/throttle.h"
#include "view/progress/dashboard.h"
#include "view/progress/quiet_tasks.h"

namespace muster {

class LiveArea {
 public:
  // `campaign` must outlive this object.
  explicit LiveArea(const Campaign& campaign);

  void add(TaskIndex task);  // Call in order, for tasks added since construction.
  void set_running(TaskIndex task, Timestamp since);
  void change(const TaskChange& change);
  void measure(TaskIndex task, const std::vector<MetricValue>& metrics);

  void expect_end(Timestamp at) { expected_end_ = at; }

  std::string render(Dashboard dashboard, size_t height, const Style& style);

 private:
  void count(TaskIndex index, State state, int by);
  void look_for_quiet_tasks();

  const Campaign& campaign_;
  Board board_;
  std::vector<Board::Place> places_;
  std::map<TaskIndex, Timestamp> running_;
  os::Throttle quiet_looks_{100, std::chrono::seconds(1)};
  QuietTasks quiet_;
  Instant began_;
  std::optional<Timestamp> expected_end_;
};

}  // namespace muster

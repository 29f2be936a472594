// Feeds the forecast with what a launch sees, keeps that for later launches, and tells when this
// one should end.
#pragma once

#include <map>
#include <optional>

#include "engine/run/launched.h"
#include "engine/run/task_table.h"
#include "os/throttle.h"

namespace muster {

using ForEachSuccess = std::function<void(const StoreReader::VisitSuccess&)>;

// From the user's cache, and from what the run itself has stored.
Forecast recall_forecast(const Campaign& campaign, const Capacity& capacity,
                         const ForEachSuccess& for_each_success);

class Forecaster : private Launched {
 public:
  Forecaster(const Launched& launched, const TaskTable& tasks);
  ~Forecaster();

  void started();
  void ended(TaskIndex task, const Outcome& outcome, Duration time);
  void measured(TaskIndex task, const GpuProfile& seen);

  void prepare(os::Poller& poller);  // Before each wait.

 private:
  void tell_end();
  double parallelism(Duration of_running) const;

  const TaskTable& tasks_;
  std::map<uint64_t, std::vector<Bytes>> told_peaks_;  // By GpuRequest::profile.
  TaskIndex first_unfinished_ = 0;
  std::optional<Instant> first_start_;
  Duration busy_{};  // The time that ended attempts have run for in this launch.
  int64_t ended_ = 0;
  bool has_changed_ = false;
  std::optional<Instant> expected_end_;
  os::Throttle estimates_{200, std::chrono::milliseconds(500)};
  os::Throttle keeping_{1000, std::chrono::minutes(1)};
};

}  // namespace muster

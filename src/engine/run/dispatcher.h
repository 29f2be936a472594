// Works out what an attempt is to run, stores that, and submits the task.
#pragma once

#include <optional>
#include <string>

#include "engine/plan/lineage.h"
#include "engine/run/launched.h"
#include "os/filesystem.h"

namespace muster {

// The order as far as the campaign alone decides it.
Order preview_order(const Campaign& campaign, TaskSource& source, const LaunchOptions& options,
                    const Task& task);

class Dispatcher : private Launched {
 public:
  Dispatcher(const Launched& launched, MetricLookup metric)
      : Launched(launched), metric_(std::move(metric)), lineage_(campaign, source, metric_) {}

  // Gives what Executor::submit() does, or Withdrawn for a task that cannot start. Throws
  // DiskFullError, and starts nothing, when there is no room.
  std::optional<Event::What> dispatch(Assignment assignment,
                                      const std::vector<FollowedFiles>& followed);

  void refresh_fingerprint(Task& task);  // By the inputs as they are now.

 private:
  Order make_order(const Task& task, uint32_t attempt, const Allocation& allocation);
  AttemptStarted describe_start(Task& task, const Command& command, bool is_ahead);
  Origin origin_of(const Task& task, const Command& command, bool is_ahead);
  bool goes_on_from_other_origin(const Task& task, const Origin& now);
  void prepare_start(const Task& task, const Command& command);
  void move_folder_aside(const Task& task) const;

  MetricLookup metric_;
  Lineage lineage_;
  os::DiskSpaceCheck room_;
};

}  // namespace muster

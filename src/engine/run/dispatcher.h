// Turns the scheduler's decision into an order for the executor.
#pragma once

#include <map>
#include <variant>

#include "engine/plan/code_guard.h"
#include "engine/plan/fingerprint.h"
#include "engine/plan/lineage.h"
#include "engine/plan/tickets.h"
#include "engine/run/metric_collector.h"
#include "engine/run/open_run.h"
#include "os/filesystem.h"
#include "schedule/scheduler.h"
#include "worker/gpu_allocator.h"

namespace muster {

using ActiveAttempts = std::map<TaskIndex, AttemptStarted>;

class Dispatcher {
 public:
  Dispatcher(Campaign& campaign, TaskSource& source, OpenRun& run, CodeGuard& code,
             FollowedCheckpoints& checkpoints, GpuAllocator& gpus, MetricCollector& metrics,
             const LaunchOptions& options)
      : campaign_(campaign),
        source_(source),
        run_(run),
        code_(code),
        checkpoints_(checkpoints),
        gpus_(gpus),
        metrics_(metrics),
        options_(options),
        lineage_(campaign, source,
                 [&metrics](TaskIndex task, std::string_view name) {
                   return metrics.value(task, name);
                 }),
        tickets_(campaign, options, run.store().mean_success_times()) {}

  using Result = std::variant<AttemptStarted, Queued, Withdrawn>;

  // Starts the task or hands it to the cluster, or says why that cannot be. A cluster also waits
  // for `needs`. Throws DiskFullError and starts nothing when there is no room.
  Result dispatch(const Placement& placement, const ActiveAttempts& active,
                  std::vector<NeededTask> needs = {});

  void note_success(const Task& task, Duration duration) { tickets_.note_success(task, duration); }
  // By the inputs as they are now.
  void refresh_fingerprint(Task& task);

 private:
  AttemptStarted start_here(const Placement& placement, const ActiveAttempts& active);
  Queued hand_to_cluster(const Placement& placement, std::vector<NeededTask> needs);
  Order make_order(const Task& task, uint32_t attempt, const Allocation& allocation);
  Origin origin_of(const Task& task, const Command& command, bool is_ahead);
  bool goes_on_from_other_origin(const Task& task, const Origin& now);
  void check_inputs(Task& task, const Command& command);
  void prepare_start(const Task& task, const Command& command);
  void move_folder_aside(const Task& task) const;

  Campaign& campaign_;
  TaskSource& source_;
  OpenRun& run_;
  CodeGuard& code_;
  FollowedCheckpoints& checkpoints_;
  GpuAllocator& gpus_;
  MetricCollector& metrics_;
  const LaunchOptions& options_;
  Lineage lineage_;
  TicketMaker tickets_;
  os::RoomGauge room_;
};

}  // namespace muster

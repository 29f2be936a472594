// Turns the scheduler's decision into an order for the executor.
#pragma once

#include <map>
#include <variant>

#include "engine/code_guard.h"
#include "engine/fingerprint.h"
#include "engine/gpu_keeper.h"
#include "engine/metric_collector.h"
#include "engine/open_run.h"
#include "schedule/scheduler.h"

namespace muster {

using ActiveAttempts = std::map<TaskIndex, AttemptStarted>;

class Dispatcher {
 public:
  Dispatcher(Campaign& campaign, TaskSource& source, OpenRun& run, CodeGuard& code, GpuKeeper& gpus,
             MetricCollector& metrics, Duration grace)
      : campaign_(campaign),
        source_(source),
        run_(run),
        code_(code),
        gpus_(gpus),
        metrics_(metrics),
        grace_(grace),
        fingerprinter_(campaign) {}

  // Starts the task, or says why it cannot be. Throws DiskFullError and starts nothing when there
  // is no room.
  std::variant<AttemptStarted, Withdrawn> dispatch(const Placement& placement,
                                                   const ActiveAttempts& active);

 private:
  Order make_order(const Placement& placement, const ActiveAttempts& active);
  void refresh_fingerprint(Task& task);
  void move_folder_aside(const Task& task) const;

  Campaign& campaign_;
  TaskSource& source_;
  OpenRun& run_;
  CodeGuard& code_;
  GpuKeeper& gpus_;
  MetricCollector& metrics_;
  Duration grace_;
  Fingerprinter fingerprinter_;
};

}  // namespace muster

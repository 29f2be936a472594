// Does for a submit file's jobs what HTCondor's queue would: logs their coming and going, delivers
// their files, and holds them until their policy releases them.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "formats/htcondor/event_log.h"
#include "formats/htcondor/job_order.h"
#include "model/generator.h"

namespace muster::htcondor {

class JobQueue : public Generator {
 public:
  struct Hooks {
    std::function<void()> record_numbers;
    std::function<JobOrder(const Task& task)> order_of;
    std::function<void(const JobOrder& order, const std::string& task_folder)> deliver;
    bool has_logs = false;  // Some job has an event log.
  };

  JobQueue(const Campaign& campaign, Hooks hooks) : campaign_(campaign), hooks_(std::move(hooks)) {}

  void begin() override;
  void settled(TaskIndex index) override;
  std::optional<std::string> hold(TaskIndex index) override;
  std::vector<TaskIndex> take_released() override;

 private:
  void deliver(const Task& task) const;

  const Campaign& campaign_;
  Hooks hooks_;
  LogReader logs_;
  std::multimap<int64_t, TaskIndex> held_;  // By the time of their release.
};

}  // namespace muster::htcondor

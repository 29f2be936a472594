// Tells people of the running tasks that have gone quiet.
#pragma once

#include <optional>
#include <string>

#include "model/task_record.h"

namespace muster {

// Nothing unless the task is running, and quiet.
std::optional<Duration> quiet_time_of(const TaskView& task);

class QuietTasks {
 public:
  void add(TaskId id, const std::string& label, Duration quiet_time);

  // Names the task that has been quiet for longest, and counts the others. Empty if there is none.
  std::string summary() const;

 private:
  int64_t count_ = 0;
  Duration longest_{};
  std::string task_;
};

}  // namespace muster

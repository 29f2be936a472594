#include "view/progress/quiet_tasks.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "probe/quiet_mark.h"
#include "view/text/style.h"

namespace muster {

std::optional<Duration> quiet_time_of(const TaskView& task) {
  const Progress& progress = task.record.progress;
  if (progress.state != State::kRunning) return std::nullopt;
  return quiet_time_of(task.dir, progress.serial);
}

void QuietTasks::add(TaskId id, const std::string& label, Duration quiet_time) {
  if (count_++ > 0 && quiet_time <= longest_) return;
  longest_ = quiet_time;
  task_ = fmt::format("task {} ({})", id, label);
}

std::string QuietTasks::summary() const {
  if (count_ == 0) return "";
  return fmt::format("quiet for {}: {}{}", whole_seconds(longest_), task_,
                     count_ > 1 ? fmt::format(", and {} more", with_commas(count_ - 1)) : "");
}

}  // namespace muster

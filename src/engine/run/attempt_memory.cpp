#include "engine/run/attempt_memory.h"

namespace muster {

bool size_next_attempt(Campaign& campaign, TaskSource& source, Task& task) {
  if (!campaign.kind_of(task).first_memory) return false;
  const Bytes memory = source.memory_for(campaign, task, task.progress.attempts + 1);
  if (memory == campaign.kind_of(task).request.memory) return false;
  Kind kind = campaign.kind_of(task);
  kind.request.memory = memory;
  task.kind = campaign.intern(std::move(kind));
  return true;
}

}  // namespace muster

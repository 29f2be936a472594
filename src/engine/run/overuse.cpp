#include "engine/run/overuse.h"

#include <algorithm>

namespace muster {

void OveruseReporter::check(const Task& task, const AttemptStarted& start, const Outcome& outcome) {
  const StepIndex step = campaign_.kind_of(task).step;
  const Request& request = start.allocation.request;
  if (request.exclusive) return;

  const Bytes peak = outcome.peak_memory.value_or(Bytes{});
  if (request.memory > Bytes{} && peak > request.memory && told_of_memory_.insert(step).second) {
    observer_.warn(
        fmt::format("task {} ({}) used {} of memory, and had reserved {}", task.id,
                    campaign_.label_of(task), format_bytes(peak), format_bytes(request.memory)),
        "reserve more, or too many such tasks may run at once");
  }

  const double seconds = to_seconds(outcome.time_since(start.at));
  const double cpus = to_seconds(outcome.cpu_time.value_or(Duration())) / std::max(seconds, 1.0);
  const int granted = start.allocation.granted_cpus();
  if (is_beyond(cpus, granted) && told_of_cpus_.insert(step).second) {
    observer_.warn(fmt::format("task {} ({}) kept {:.1f} CPUs busy, and had reserved {}", task.id,
                               campaign_.label_of(task), cpus, granted),
                   "reserve as many as it is to use; OpenMP, MKL and OpenBLAS keep to that");
  }
}

}  // namespace muster

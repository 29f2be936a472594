#include "engine/run_advice.h"

#include <map>
#include <set>

#include "base/errors.h"
#include "formats/gpu_logs/gpu_log.h"
#include "os/path.h"

namespace muster {
namespace {

void advise_on_task(const TaskRecord& task, const std::string& trace_file, RunAdvice& advice) {
  const Circumstances circumstances{
      .request = task.start.value_or(AttemptStarted()).allocation.request,
      .is_launcher = task.outcome && task.outcome->usage.has(Usage::kLauncher)};
  try {
    const Trace trace = read_gpu_log(trace_file).trace;
    advice.add(task.step, task.id, trace, advise(trace, circumstances));
  } catch (const UsageError& error) {
    advice.notes.push_back(fmt::format("task {} is left out: {}", task.id, error.what()));
  }
}

}  // namespace

RunAdvice advise_on_run(RunView& view, const Selection& selection, int64_t most_per_step) {
  RunAdvice advice;
  std::map<std::string, int64_t> traces_read;
  std::set<std::string> notes;
  view.select({.selection = selection}, [&](const TaskView& task) {
    const TaskRecord& record = task.record;
    if (!record.start || traces_read[record.step] >= most_per_step) return;
    const Usage usage = record.outcome.value_or(Outcome()).usage;
    if (usage.has(Usage::kLauncher)) {
      notes.insert(
          fmt::format("step '{}' works through srun, docker or the like, so its CPU, memory and "
                      "disk were not measured",
                      record.step));
    }
    if (usage.has(Usage::kGpuShared)) {
      notes.insert(fmt::format("step '{}' has only a whole shared card's load, which is not judged",
                               record.step));
    }
    // Most tasks of a large run are short, and need no look at the disk.
    const bool may_have_trace =
        !record.outcome || record.outcome->at - record.start->at >= std::chrono::seconds(1);
    const std::string trace_file = os::join_path(task.dir, kTraceFile);
    if (!may_have_trace || !os::exists(trace_file)) return advice.add_too_short();
    ++traces_read[record.step];
    advise_on_task(record, trace_file, advice);
  });
  advice.notes.insert(advice.notes.end(), notes.begin(), notes.end());
  return advice;
}

}  // namespace muster

#include "engine/read/run_advice.h"

#include <map>

#include <fmt/core.h>

#include "base/errors.h"
#include "formats/gpu_logs/gpu_log.h"
#include "os/path.h"

namespace muster {
namespace {

Circumstances circumstances_of(const TaskRecord& task, const TraceContext& context) {
  const Allocation allocation = task.start.value_or(AttemptStarted()).allocation;
  Circumstances circumstances{
      .request = allocation.request, .context = context, .cpu_share = allocation.cpu_share};
  if (!task.outcome) return circumstances;
  if (const std::optional<Bytes>& peak = task.outcome->peak_memory)
    circumstances.peak_mib = static_cast<double>(peak->count) / (1 << 20);
  if (has_succeeded(task.progress.state)) {
    circumstances.fate = Fate::kSucceeded;
  } else if (task.outcome->ending != Ending::kExited) {
    circumstances.fate = Fate::kCutOff;
  }
  return circumstances;
}

// `trace_file` is empty for a task that was too short to have one.
void advise_on_task(const TaskRecord& task, const std::string& trace_file, AdviceWording wording,
                    RunAdvice& advice) {
  try {
    const GpuLog log = trace_file.empty() ? GpuLog() : read_gpu_log(trace_file);
    const Circumstances circumstances = circumstances_of(task, log.context);
    const AttemptStarted start = task.start.value_or(AttemptStarted());
    Advice own = advise(log.trace, circumstances);
    for (Finding& finding : own.findings) {
      if (wording != nullptr)
        finding.advice = wording(std::move(finding.advice), start.allocation.request);
    }
    advice.add({task.step, task.id, to_seconds(start.at.time_since_epoch())}, log.trace, own);
  } catch (const UsageError& error) {
    advice.note(fmt::format("task {} is left out: {}", task.id, error.what()));
  }
}

}  // namespace

RunAdvice advise_on_run(RunView& view, const Selection& selection, int64_t most_per_step,
                        AdviceWording wording) {
  RunAdvice advice;
  std::map<std::string, int64_t> traces_read;
  view.select({.selection = selection}, [&](const TaskView& task) {
    const TaskRecord& record = task.record;
    if (!record.start || traces_read[record.step] >= most_per_step) return;
    // Most tasks of a large run are short, and need no look at the disk.
    const bool may_have_trace =
        !record.outcome || record.outcome->at - record.start->at >= std::chrono::seconds(1);
    const std::string trace_file = os::join_path(task.dir, kTraceFile);
    const bool has_trace = may_have_trace && os::exists(trace_file);
    traces_read[record.step] += has_trace ? 1 : 0;
    advise_on_task(record, has_trace ? trace_file : "", wording, advice);
  });
  return advice;
}

}  // namespace muster

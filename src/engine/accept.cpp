#include "engine/accept.h"

#include "os/process.h"

namespace muster {

int64_t accept_tasks(OpenRun& run, RunView& view, const Selection& selection,
                     const std::string& note) {
  Store& store = run.store();
  const Timestamp now = os::wall_clock();
  const std::string user = os::user_name();
  int64_t count = 0;
  view.select({selection, RunView::Detail::kProgress}, [&](const TaskView& found) {
    const TaskRecord& task = found.record;
    const bool has_only_inherited = task.staleness.cause == Staleness::Cause::kInherited &&
                                    !task.progress.differs_from(task.fingerprint);
    if (!task.is_stale() || has_only_inherited) return;
    const uint32_t serial = task.progress.serial;
    store.save_acceptance({task.id, serial, now, user, task.stale_reason(), note},
                          task.fingerprint);
    store.save_origin(task.id, serial, view.present_origin(task));
    store.save_staleness(task.id, serial, {});
    ++count;
  });
  if (count == 0) return 0;
  // The stored fingerprints are no longer those of the last launch's campaign file.
  RunRecord record = store.run();
  record.own_files_digest.clear();
  store.save_run(record);
  run.settle();
  return count;
}

void save_verdicts(OpenRun& run, RunView& view) {
  view.for_each(RunView::Detail::kProgress, [&](const TaskRecord& task) {
    if (task.staleness != run.store().task(task.id).value_or(TaskRecord()).staleness)
      run.store().save_staleness(task.id, task.progress.serial, task.staleness);
  });
  run.settle();
}

}  // namespace muster

#include "engine/run/unstored_tasks.h"

#include <algorithm>

#include "schedule/explain.h"

namespace muster {
namespace {

constexpr TaskIndex kStoredAtOnce = 2000;

}  // namespace

std::string waiting_reason(const Dependencies& dependencies, const Campaign& campaign,
                           TaskIndex index) {
  if (campaign.tasks[index].progress.state != State::kPending) return "";
  return explain(dependencies.readiness(index), campaign);
}

void UnstoredTasks::store_some() {
  if (!are_left()) return;
  Diagnostics none;  // The plan has reported all mistakes.
  for (const TaskIndex end = std::min(next_ + kStoredAtOnce, postponed.end); next_ < end; ++next_) {
    Task& task = campaign.tasks[next_];
    name_folder(campaign, task);
    const Command preview = source.preview(campaign, task, none);
    task.fingerprint = fingerprint_at_load(campaign, preview, inputs_).value;
    run.store().save_task(campaign, task, waiting_reason(dependencies, campaign, next_));
    run.store().save_command(task.id, preview);
  }
  run.store().save_unstored(postponed.end - next_);
}

void UnstoredTasks::store(TaskIndex index) {
  while (index >= next_ && index < postponed.end) store_some();
}

void UnstoredTasks::commit(TaskIndex index) {
  if (index < committed_ || index >= postponed.end) return;
  store(index);
  run.commit_unpublished();
  committed_ = next_;
}

}  // namespace muster

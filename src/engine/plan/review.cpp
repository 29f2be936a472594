#include "engine/plan/review.h"

#include "base/strings.h"
#include "engine/plan/lineage.h"

namespace muster {
namespace {

Origin completed(Origin origin, const Campaign& campaign, TaskSource& source, const Task& task,
                 Lineage& lineage, FileDigests& files) {
  const Origin now = lineage.origin_now(task);
  origin.needs = now.needs;
  origin.results = now.results;
  origin.stop_rule = now.stop_rule;
  if (origin.files.empty()) {
    Diagnostics none;  // The plan has reported all mistakes.
    origin.files = list_named_files(campaign, source.preview(campaign, task, none), files);
  }
  return origin;
}

}  // namespace

StaleResults review_results(Campaign& campaign, TaskSource& source, Store& store) {
  Origins origins;
  std::unordered_map<TaskId, Staleness> stored;
  const ForEachRecord records = [&](const VisitRecord& visit) {
    store.for_each_task(Store::Detail::kProgress, visit);
  };
  const auto has_result = [](const Task& task) { return task.progress.has_result(); };
  if (std::ranges::none_of(campaign.tasks, has_result)) return {};
  origins.noting(records)([&](TaskRecord& task) {
    if (task.staleness) stored[task.id] = task.staleness;
  });

  Lineage lineage(campaign, source,
                  stored_metrics(campaign, [&](TaskId id) { return store.task(id); }));
  FileDigests files;
  StaleResults results;
  for (const TaskIndex index : in_order_of_steps(campaign)) {
    Task& task = campaign.tasks[index];
    if (!task.counts() || !has_result(task)) continue;
    Origin origin = origins.of(task.id);
    if (origin.needs == 0) {
      origin = completed(std::move(origin), campaign, source, task, lineage, files);
      store.save_origin(task.id, task.progress.serial, origin);
    }
    const TaskRecord record{.fingerprint = task.fingerprint,
                            .progress = task.progress,
                            .staleness = lineage.judge(task, origin)};
    task.outdated_by = record.staleness.cause;
    const auto earlier = stored.find(task.id);
    if (record.staleness != (earlier != stored.end() ? earlier->second : Staleness()))
      store.save_staleness(task.id, task.progress.serial, record.staleness);
    if (record.is_stale() && results.count++ == 0) results.first_reason = record.stale_reason();
  }
  return results;
}

void presume_code(Store& store, CodeVersions& versions) {
  const Origin origin{.code = versions.save(decode_listing(join(store.run().code, "\n")))};
  std::vector<std::pair<TaskId, uint32_t>> attempts;
  store.for_each_task(Store::Detail::kProgress, [&](const TaskRecord& task) {
    if (task.progress.attempts > 0 && task.origin.code == 0)
      attempts.emplace_back(task.id, task.progress.serial);
  });
  for (const auto& [task, serial] : attempts) store.save_origin(task, serial, origin);
}

}  // namespace muster

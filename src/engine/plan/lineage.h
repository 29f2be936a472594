// A result is current only if all that it came from is. This works out where a task's result would
// come from now, and compares that with where it did.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/plan/matching.h"
#include "model/task_record.h"
#include "model/task_source.h"
#include "probe/file_digests.h"
#include "probe/metrics/task_metrics.h"

namespace muster {

// The files that a command names and that are there, for Origin::files.
std::string list_named_files(const Campaign& campaign, const Command& command, FileDigests& files);

// What can be told from an origin alone, without the campaign. A file that is gone has not changed.
class FileCheck {
 public:
  explicit FileCheck(std::string home) : home_(std::move(home)) {}

  Staleness judge(const Origin& origin);
  bool has_all_files_of(const Origin& origin);
  std::string as_they_are(const Origin& origin);  // Origin::files, with today's digests.

 private:
  std::optional<uint64_t> digest_of(const std::string& name);

  std::string home_;
  FileDigests files_;
};

class Lineage {
 public:
  // Both must outlive this.
  Lineage(const Campaign& campaign, TaskSource& source, MetricLookup metric)
      : campaign_(campaign), source_(source), metric_(std::move(metric)), files_(campaign.home) {}

  // The `needs`, `results` and `stop_rule` of an attempt that started now. Each gate is summed up
  // only once, so ask only about a task whose needs will not change any more.
  Origin origin_now(const Task& task);

  // Judges a task that has run, apart from its fingerprint. The tasks that it needs must have been
  // judged.
  Staleness judge(const Task& task, const Origin& ran);

  Picks& picks() { return picks_; }  // On the same terms.

 private:
  uint64_t digest_members(const Gate& gate, const std::vector<TaskIndex>& members) const;
  bool has_contender(StepIndex step);  // Whether halving has spared any of the step's tasks.
  std::optional<TaskIndex> stale_need_of(const Task& task);
  std::map<GateIndex, std::vector<TaskIndex>> picked_trial_of(const Task& task);

  const Campaign& campaign_;
  TaskSource& source_;
  MetricLookup metric_;
  FileCheck files_;
  // By gate: its size when it was digested, and the digest.
  std::unordered_map<GateIndex, std::pair<size_t, uint64_t>> gate_digests_;
  std::unordered_map<GateIndex, std::optional<TaskIndex>> stale_members_;
  std::map<StepIndex, bool> has_contender_;
  Picks picks_;
};

// For where no runner collects metrics: the stored ones, unless the patterns have changed since.
MetricLookup stored_metrics(const Campaign& campaign,
                            std::function<std::optional<TaskRecord>(TaskId)> load);

// The origins of many tasks, of which most are alike.
class Origins {
 public:
  // Gives what `records` does, and notes the origins on the way. The result must outlive neither
  // `records` nor this.
  ForEachRecord noting(const ForEachRecord& records);
  const Origin& of(TaskId id) const;
  // Whether any task was stored as stale, or has an incomplete origin, as those of format 1 do.
  bool has_doubts() const { return has_doubts_; }

 private:
  std::set<Origin> distinct_;
  std::vector<const Origin*> by_id_;
  bool has_doubts_ = false;
};

// The tasks of followers and trials are added last, and may be needed by tasks that were there
// before them.
std::vector<TaskIndex> in_order_of_steps(const Campaign& campaign);

}  // namespace muster

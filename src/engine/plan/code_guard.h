// A launch's code: copies it, says which of it each task is to run, and tells the user of edits.
// The supervisors do the rest, in worker/supervisor/attempt_code.h.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/plan/fingerprint.h"
#include "model/run_observer.h"
#include "model/task_record.h"
#include "model/task_source.h"
#include "os/throttle.h"
#include "probe/code/edit_watch.h"
#include "probe/code/survey.h"
#include "probe/code/versions.h"
#include "store/run_folder.h"

namespace muster {

class CodeGuard {
 public:
  // Reads the code, and writes nothing. `earlier` is the record of the last launch, whose last
  // attempt ended at `last_end`. Snapshots that cannot be taken are reported to `diagnostics`.
  CodeGuard(const Campaign& campaign, TaskSource& source, const RunRecord& earlier,
            Timestamp last_end, RunObserver& observer, Diagnostics& diagnostics);

  void save(const RunFolder& run, bool has_work);  // Before any task starts.

  // The files in which a version of the code differs from what `task` would run now.
  const std::vector<std::string>& differences_from(uint64_t version, const Task& task);
  CodeVersions& versions() { return versions_; }
  void describe(RunRecord& run) const;  // Fills in `code` and `made`.

  CodeOrder order_for(const Task& task) const;
  uint64_t version_for(const Task& task) const;
  // As version_for(), but also counts the edits that the task would not be kept from, and is
  // slower.
  uint64_t present_version_for(const Task& task);
  // Digests files as the task will see them.
  FileDigests& files_for(const Task& task);

  void before_start();

 private:
  using Globs = std::optional<std::vector<std::string>>;  // None without a snapshot.
  struct Code {
    EditWatch watch;
    std::string contents;  // Emptied by save().
    Listing listing;
    uint64_t version = 0;
    std::string path;
    std::map<uint64_t, std::vector<std::string>> differences;
    std::map<std::pair<CodeUse, bool>, FileDigests> files;
  };

  SnapshotRule rule_for(const Task& task) const;
  Code& code_for(const Task& task) { return codes_.at(rule_for(task).globs); }

  const Campaign& campaign_;
  RunObserver& observer_;
  std::vector<std::string> made_;    // As in RunRecord.
  std::vector<SnapshotRule> rules_;  // By step.
  std::map<Globs, Code> codes_;
  CodeVersions versions_;
  os::Throttle looks_{100};
  std::set<std::string> reported_;
};

}  // namespace muster

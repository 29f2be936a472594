// Keeps edits to the code from changing a run unnoticed: by a snapshot, or else by a warning.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/snapshot.h"
#include "model/run_observer.h"
#include "model/task_source.h"
#include "probe/code_watch.h"

namespace muster {

class CodeGuard {
 public:
  // Writes nothing. Snapshots that cannot be taken are reported to `diagnostics`.
  CodeGuard(const Campaign& campaign, const TaskSource& source, RunObserver& observer,
            Diagnostics& diagnostics);

  // Takes the snapshots, and warns if the code is not that of the `earlier` listing although
  // finished tasks are kept. Gives the listing to store.
  std::vector<std::string> begin(const RunFolder& run, const std::vector<std::string>& earlier);

  // Where `path` is for the tasks of `step`.
  std::string locate(StepIndex step, const std::string& path) const;

  void before_start(StepIndex step);
  void at_end();

 private:
  void look();

  const Campaign& campaign_;
  RunObserver& observer_;
  std::map<std::vector<std::string>, Snapshot> snapshots_;  // By their globs.
  std::map<StepIndex, const Snapshot*> snapshot_of_;
  CodeWatch watch_;
  Instant next_look_;
  bool has_unchecked_starts_ = false;
  bool has_warned_ = false;
};

}  // namespace muster

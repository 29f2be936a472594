// The generator of a JUBE run: makes a workpackage's children once it is done, and holds
// workpackages that must wait.
#pragma once

#include <map>
#include <vector>

#include "formats/jube/run/holds.h"
#include "model/generator.h"

namespace muster::jube {

WorkpackageId workpackage_of(const Task& task);

// The campaign's task for each workpackage.
class WorkpackageTasks {
 public:
  // Adds a step to the campaign for each of the benchmark's, and the run's workpackages so far.
  // `run` must outlive this.
  WorkpackageTasks(const Run& run, bool follows_procs, Campaign& campaign);

  void add(Campaign& campaign, WorkpackageId id);
  TaskIndex task_of(WorkpackageId id) const { return tasks_[id]; }

 private:
  const Run& run_;
  std::vector<KindIndex> kinds_;              // By step.
  std::vector<TaskIndex> tasks_;              // By workpackage.
  std::map<WorkpackageId, GateIndex> gates_;  // By parent.
};

struct ErrorPolicy {
  bool retries = true;  // Must match LaunchOptions::runs_failed_again.
  bool stops = false;   // Nothing starts after an error.
};

class Children : public Generator {
 public:
  // The references must outlive this. Mistakes in making children go to `problems`.
  Children(Campaign& campaign, Run& run, WorkpackageTasks& tasks, ErrorPolicy errors,
           Diagnostics& problems)
      : campaign_(campaign),
        run_(run),
        tasks_(tasks),
        errors_(errors),
        problems_(problems),
        holds_(run) {}

  void begin() override;
  void settled(TaskIndex task) override;
  std::optional<std::string> hold(TaskIndex task) override;
  std::vector<TaskIndex> take_released() override;
  bool holds_all_after_failure() const override { return errors_.stops; }

 private:
  void catch_up(const Task& task, WorkpackageId id);
  void make_children(WorkpackageId parent);

  Campaign& campaign_;
  Run& run_;
  WorkpackageTasks& tasks_;
  ErrorPolicy errors_;
  Diagnostics& problems_;
  Holds holds_;
  bool has_met_error_ = false;
};

// The most tasks that the benchmark runs at once by its own account.
int most_procs(const Benchmark& benchmark);

}  // namespace muster::jube

// A JUBE benchmark as the engine's tasks: one for each workpackage.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "formats/jube/run/holds.h"
#include "formats/jube/run/run.h"
#include "model/task_source.h"

namespace muster::jube {

struct SourceOptions {
  bool is_dry_run = false;      // Then all workpackages are made at once.
  bool follows_procs = true;    // Only a step's `procs` lets tasks run side by side.
  bool retries_errors = true;   // It must match LaunchOptions::runs_failed_again.
  bool stops_at_error = false;  // Nothing starts after one.
  bool takes_any_tags = false;  // Its own run is the latest, whatever tags that had.
};

class Source : public TaskSource {
 public:
  // A run that exists goes on as it was defined, but takes the patterns and tables given here.
  Source(Configuration configuration, SourceOptions options);
  Source(std::unique_ptr<Run> run, SourceOptions options);

  Run& run() { return *run_; }  // From expand() on.
  // What has gone wrong in making children. Those after an error have not been made.
  Diagnostics take_problems();
  std::optional<WorkpackageId> workpackage_of(TaskIndex task) const;

  const std::string& name() const override { return name_; }
  const std::string& home() const override { return configuration_.home; }
  std::vector<std::string> own_files() const override { return configuration_.files; }
  std::optional<std::string> own_run_folder(bool is_new) const override;
  void use_run_folder(const std::string& path) override { run_dir_ = path; }

  Campaign expand(Diagnostics& diagnostics) override;
  Command preview(const Campaign& campaign, const Task& task, Diagnostics& diagnostics) override;
  Command resolve(const Campaign& campaign, const Task& task, const Launch& launch) override;

  void began(Campaign& campaign) override;
  void ended(Campaign& campaign, TaskIndex task) override;
  std::optional<std::string> hold(const Campaign& campaign, TaskIndex task) override;
  bool stops_at_failure() const override { return options_.stops_at_error; }
  std::vector<TaskIndex> released(const Campaign& campaign) override;

 private:
  void open_run(Diagnostics& diagnostics);
  void add_task(Campaign& campaign, WorkpackageId id);
  void catch_up(const Campaign& campaign, const Task& task, WorkpackageId id);
  void make_children(Campaign& campaign, WorkpackageId parent);
  Command command_of(const Task& task) const;

  Configuration configuration_;
  SourceOptions options_;
  std::string name_;
  std::string run_dir_;
  std::unique_ptr<Run> run_;
  std::unique_ptr<Holds> holds_;

  std::vector<KindIndex> kinds_;                            // By step.
  std::vector<TaskIndex> tasks_;                            // By workpackage.
  std::vector<std::optional<WorkpackageId>> workpackages_;  // By task.
  std::map<WorkpackageId, GateIndex> gates_;                // By parent.
  Diagnostics problems_;
  bool has_met_error_ = false;
};

// The most tasks that the benchmark runs at once by its own account.
int most_procs(const Benchmark& benchmark);

}  // namespace muster::jube

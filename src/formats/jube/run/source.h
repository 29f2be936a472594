// A JUBE benchmark as the engine's tasks: one for each workpackage.
#pragma once

#include <memory>

#include "formats/jube/run/children.h"
#include "formats/jube/run/run.h"
#include "model/task_source.h"

namespace muster::jube {

struct SourceOptions {
  bool is_dry_run = false;    // Then all workpackages are made at once.
  bool follows_procs = true;  // Only a step's `procs` lets tasks run side by side.
  ErrorPolicy errors;
  bool takes_any_tags = false;  // The latest run is resumed, whatever tags it had.
};

class Source : public TaskSource {
 public:
  // A run that exists goes on as it was defined, but takes the patterns and tables given here.
  Source(Configuration configuration, SourceOptions options);
  Source(std::unique_ptr<Run> run, SourceOptions options);

  Run& run() { return *run_; }  // From expand() on.
  // What has gone wrong in making children. The children after an error have not been made.
  Diagnostics take_problems();
  std::string own_run_folder(bool is_new) const;  // The run to resume, or a new one.

  const std::string& name() const override { return name_; }
  const std::string& home() const override { return configuration_.home; }
  Campaign expand(const std::string& run_dir, Diagnostics& diagnostics) override;
  Command preview(const Campaign& campaign, const Task& task, Diagnostics& diagnostics) override;
  Command resolve(const Campaign& campaign, const Task& task, const Launch& launch) override;

  std::unique_ptr<Generator> make_generator(Campaign& campaign) override;

 private:
  void open_run(const std::string& run_dir, Diagnostics& diagnostics);
  Command command_of(const Task& task) const;

  Configuration configuration_;
  SourceOptions options_;
  std::string name_;
  std::unique_ptr<Run> run_;
  std::unique_ptr<WorkpackageTasks> tasks_;
  Diagnostics problems_;
};

}  // namespace muster::jube

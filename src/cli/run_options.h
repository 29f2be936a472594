// The arguments of `muster run`.
#pragma once

#include <optional>
#include <string>

#include "cli/common/arguments.h"
#include "cli/common/defaults.h"
#include "engine/plan/plan.h"
#include "formats/native/command_line.h"

namespace muster::cli {

struct RunOptions {
  // What to run: either `file` or `one_liner`.
  std::string file;
  std::optional<native::OneLiner> one_liner;

  LaunchOptions launch;
  Defaults defaults;
  bool chose_limits = false;
  bool chose_place = false;
  bool chose_bundles = false;
  Capacity limits_here;
  WorkerWishes node_limits;  // --cpus and --memory, for each node of an allocation.
  Words worker_words;        // --workers and --per-worker, as "KEY=VALUE".
  std::optional<int> jobs;   // As given with -j.
  std::optional<std::string> dir;
  bool is_new = false;
  bool dry_run = false;
  bool json = false;
  bool detach = false;
  bool quiet = false;
};

RunOptions parse_run_options(const Words& words);

// Has the tasks run at `place`. A queue sets aside the limits of this machine.
void choose_place(const Place& place, RunOptions& options);
void check_workers(const RunOptions& options);  // Once the place is final. Throws UsageError.

}  // namespace muster::cli

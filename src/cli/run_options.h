// The arguments of `muster run`.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cli/common/arguments.h"
#include "cli/common/defaults.h"
#include "engine/plan/plan.h"
#include "formats/native/command_line.h"

namespace muster::cli {

// The options that say what the run may use, as they were given: "--jobs" and "4".
using GivenLimits = std::map<std::string, std::string>;

struct RunOptions {
  // What to run: either `file` or `one_liner`.
  std::string file;
  std::optional<native::OneLiner> one_liner;

  LaunchOptions launch;
  SelectionText selection;
  GivenLimits limits;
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
  bool is_handed_over = false;  // To this process, by a second `muster run`.
};

RunOptions parse_run_options(const Words& words);

// Has the tasks run at `place`. A queue sets aside the limits of this machine.
void choose_place(const Place& place, RunOptions& options);
// Likewise, where the workers of an earlier launch stand, as far as `options` are silent on them.
void go_on_at(const Place& place, Words earlier_workers, RunOptions& options);
// For a runner that is fed: `limits` replace its own, and the rest stand. Throws UsageError.
void change_limits(const GivenLimits& limits, RunOptions& options);
void check_workers(const RunOptions& options);  // Once the place is final. Throws UsageError.

}  // namespace muster::cli

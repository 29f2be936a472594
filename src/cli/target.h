// The run and the tasks that a command is about.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/common/arguments.h"
#include "engine/plan/selection.h"
#include "engine/read/run_view.h"

namespace muster::cli {

inline constexpr const char* kTargetUsage = "[RUN] [ID...] [OPTIONS]";
inline constexpr const char* kTargetHelp =
    "\n\nRUN is a run folder or its campaign file; without it, the latest run under ./runs.\n"
    "An ID is a task's number, or a range such as 3-9.";

RunFolder find_run(const std::string& word);  // A folder or a campaign file. Throws UsageError.

void add_selection_options(Arguments& arguments, SelectionText& text);

struct Target {
  RunFolder folder;
  Selection selection;
};

// Adds the options that select tasks, parses `words`, and finds the run. Throws UsageError.
Target parse_target(Arguments& arguments, const Words& words);

// Like parse_target(), for words that have been parsed: the first of the ids may be the run.
Target find_target(SelectionText text);

struct Targets {
  std::vector<RunFolder> folders;  // As they were named, so one may be there twice.
  Selection selection;
};

// Like parse_target(), for a command that takes any number of runs before the ids.
Targets parse_targets(Arguments& arguments, const Words& words);

bool has_run(const std::string& campaign_file);

// The run, compared with the present text of its campaign file. If the file has mistakes, warns
// unless `quietly`, and goes by the last launch.
std::unique_ptr<RunView> open_view(const RunFolder& folder, bool quietly = false);

}  // namespace muster::cli

// What the user has chosen for one launch.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/plan/selection.h"
#include "places/place.h"

namespace muster {

enum class Redo { kNothing, kChanged, kCode, kAll };

struct LaunchOptions {
  Capacity capacity;  // Completed by Executor::describe().
  PlaceOptions places;
  Duration grace{};
  bool uses_containers = true;
  std::optional<int64_t> max_failures;  // In place of the campaign's.

  Redo redo = Redo::kNothing;
  Selection selection;
  bool runs_failed_again = true;
  bool allows_cleaned = false;  // A task starts although outputs that it names were removed.
  bool waits_for_held = true;   // Otherwise the launch ends when only held tasks are left.
  // When the command was started. What has happened since is not what it asks to have repeated.
  Timestamp asked_at = Timestamp::max();
  std::vector<std::string> command_line;  // Empty if it is this process's own.
  std::string note;                       // Why this was launched.

  // How to read the campaign again, as in RunRecord.
  std::string campaign_file;  // Absolute. Empty for a one-liner.
  std::vector<std::string> overrides;
  std::string format;
  std::vector<std::string> format_options;

  // For a run that has been fed: what its runner had been asked for until then. That stays to be
  // run, but only `selection` is retried or redone.
  struct Earlier {
    std::vector<Selection> selections;
    std::map<TaskId, State> tasks;
    std::set<TaskId> allowed_cleaned;  // Unfinished tasks that came with `allows_cleaned`.
  };
  Earlier earlier;

  bool allows_cleaned_for(TaskId task) const {
    return allows_cleaned || earlier.allowed_cleaned.contains(task);
  }

  // Whether `holds` is true of this launch's selection, or of an earlier one.
  bool has_selection_that(const std::function<bool(const Selection&)>& holds) const {
    return holds(selection) || std::ranges::any_of(earlier.selections, holds);
  }
};

// After how many failures the launch starts nothing more.
std::optional<int64_t> failure_limit(const Campaign& campaign, const LaunchOptions& options);

// Leaves out the container if the launch has none, and finds an image that is a file.
void place_container(const Campaign& campaign, const LaunchOptions& options, Container& container);

}  // namespace muster

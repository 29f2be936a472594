// What the user has chosen for one launch.
#pragma once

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
  bool waits_for_held = true;  // Otherwise the launch ends when only held tasks are left.
  std::string note;            // Why this was launched.

  // How to read the campaign again, as in RunRecord.
  std::string campaign_file;  // Absolute. Empty for a one-liner.
  std::vector<std::string> overrides;
  std::string format;
  std::vector<std::string> format_options;
};

// After how many failures the launch starts nothing more.
std::optional<int64_t> failure_limit(const Campaign& campaign, const LaunchOptions& options);

// Leaves out the container if the launch has none, and finds an image that is a file.
void place_container(const Campaign& campaign, const LaunchOptions& options, Container& container);

}  // namespace muster

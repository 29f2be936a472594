// The places where tasks can run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "places/place.h"

namespace muster {

std::string config_file_path();
inline constexpr size_t kLargestConfig = 1 << 20;

// With the clusters that the config file describes, except those that have a mistake.
const std::vector<Place>& all_places();
void report_described_clusters(Diagnostics& diagnostics);  // Tells those mistakes.
inline const Place& this_machine() { return all_places().front(); }
inline const Place& chosen_place(const PlaceOptions& options) {
  return options.place != nullptr ? *options.place : this_machine();
}

const Place* find_place(std::string_view name);  // Null if there is none.
// Null for no name. Throws UsageError for an unknown one, lest a cluster's tasks start here.
const Place* place_of_last_launch(const std::string& name);
std::vector<std::string> place_names();
std::vector<std::string> names_of_places_with_settings();

// `muster job`, for whichever cluster the submission in `folder` went to. Gives the exit code.
int run_job_in(const std::string& folder, int index, const std::string& id);

}  // namespace muster

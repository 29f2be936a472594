// The places where tasks can run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "places/place.h"

namespace muster {

const std::vector<Place>& all_places();
inline const Place& this_machine() { return all_places().front(); }
inline const Place& chosen_place(const PlaceOptions& options) {
  return options.place != nullptr ? *options.place : this_machine();
}

const Place* find_place(std::string_view name);  // Null if there is none.
std::vector<std::string> place_names();
std::vector<std::string> names_of_places_with_settings();

// `muster job`, for whichever cluster the submission in `folder` went to. Gives the exit code.
int run_job_in(const std::string& folder, int index, const std::string& id);

}  // namespace muster

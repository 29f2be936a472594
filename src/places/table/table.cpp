#include "places/table/table.h"

#include <algorithm>

#include "places/cluster/protocol/submission.h"
#include "places/htcondor/htcondor.h"
#include "places/local/local.h"
#include "places/slurm/allocation.h"
#include "places/slurm/slurm.h"

namespace muster {

const std::vector<Place>& all_places() {
  static const std::vector<Place> places = {
      local_place(),
      slurm::place(),
      slurm::allocation_place(),
      htcondor::place(),
  };
  return places;
}

const Place* find_place(std::string_view name) {
  const auto found = std::ranges::find(all_places(), name, &Place::name);
  return found != all_places().end() ? &*found : nullptr;
}

std::vector<std::string> place_names() {
  std::vector<std::string> names;
  for (const Place& place : all_places()) {
    if (!place.is_allocation) names.push_back(place.name);
  }
  return names;
}

std::vector<std::string> names_of_places_with_settings() {
  std::vector<std::string> names;
  for (const Place& place : all_places()) {
    if (place.setting_key) names.push_back(place.name);
  }
  return names;
}

int run_job_in(const std::string& folder, int index, const std::string& id) {
  const auto contents = SubmissionFolder(folder).read();
  const Place* place = contents ? find_place(contents->manifest.place) : nullptr;
  // A job that starts after its run has ended finds no manifest.
  return place != nullptr && place->run_job ? place->run_job(folder, index, id) : 0;
}

}  // namespace muster

#include "places/table/table.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "places/cluster/protocol/submission.h"
#include "places/described/catalogue.h"
#include "places/described/described.h"
#include "places/htcondor/htcondor.h"
#include "places/local/local.h"
#include "places/ray/ray.h"
#include "places/slurm/allocation.h"
#include "places/slurm/slurm.h"
#include "text/encoding.h"

namespace muster {
namespace {

std::vector<Place> coded_places() {
  return {
      local_place(), slurm::place(), slurm::allocation_place(), htcondor::place(), ray::place(),
  };
}

// Nothing if the file is not YAML, and so does not tell which clusters are meant. Whoever reads the
// rest of the file says why.
std::optional<yaml::Node> clusters_in_config() {
  const std::string path = config_file_path();
  const auto bytes = os::read_file(path, kLargestConfig);
  if (!bytes) return yaml::Node();
  try {
    Diagnostics untold;
    const auto root = yaml::parse(decode_source(path, *bytes), untold);
    if (!root) return std::nullopt;
    for (const auto& [key, value] : root->entries) {
      if (to_lower(key.text) == "clusters") return value;
    }
    return yaml::Node();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

struct PlaceTable {
  std::vector<Place> places = coded_places();
  Diagnostics mistakes;

  PlaceTable() {
    const std::optional<yaml::Node> clusters = clusters_in_config();
    if (!clusters) return;
    std::vector<std::string> taken;
    std::ranges::transform(places, std::back_inserter(taken), &Place::name);
    std::ranges::transform(described::read_catalogue(*clusters, taken, mistakes),
                           std::back_inserter(places), described::place);
  }
};

const PlaceTable& place_table() {
  static const PlaceTable table;
  return table;
}

}  // namespace

std::string config_file_path() {
  const std::string base = os::variable("XDG_CONFIG_HOME").value_or("");
  return (base.empty() ? os::expand_home("~/.config") : base) + "/muster/config.yaml";
}

const std::vector<Place>& all_places() { return place_table().places; }

void report_described_clusters(Diagnostics& diagnostics) {
  diagnostics.add_all(place_table().mistakes);
}

const Place* place_of_last_launch(const std::string& name) {
  const Place* place = find_place(name);
  if (place != nullptr || name.empty()) return place;
  throw UsageError(fmt::format("the run was last on the cluster '{}', which {} does not describe",
                               name, config_file_path()),
                   "restore its entry under 'clusters:', or choose another place with --on");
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
  if (!contents) return 0;  // The job has started after its run ended.
  // Not by all_places(), since a node need not see the config file.
  const std::string& name = contents->manifest.place;
  for (const Place& place : coded_places()) {
    if (place.name == name) return place.run_job ? place.run_job(folder, index, id) : 0;
  }
  return described::run_job_of(name, folder, index, id);
}

}  // namespace muster

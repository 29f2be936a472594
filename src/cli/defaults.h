// The user's defaults, from $XDG_CONFIG_HOME/muster/config.yaml.
#pragma once

#include <map>
#include <optional>

#include "base/units.h"
#include "places/cluster/cluster.h"
#include "text/yaml.h"

namespace muster::cli {

struct Defaults {
  std::optional<int> jobs;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<Duration> grace;
  std::optional<Place> place;
  std::map<Place, SiteSettings> sites;
  yaml::Node submit_files;  // Their reader knows what this holds.
};

// The file need not exist. Throws InputError.
Defaults read_defaults();

Duration parse_poll(std::string_view text);  // Throws UsageError.

}  // namespace muster::cli

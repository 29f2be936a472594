// The user's defaults, from $XDG_CONFIG_HOME/muster/config.yaml.
#pragma once

#include <optional>

#include "base/units.h"
#include "text/yaml.h"

namespace muster::cli {

struct Defaults {
  std::optional<int> jobs;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<Duration> grace;
  yaml::Node submit_files;  // Their reader knows what this holds.
};

// The file need not exist. Throws InputError.
Defaults read_defaults();

}  // namespace muster::cli

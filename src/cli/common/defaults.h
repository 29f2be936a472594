// The user's defaults, from $XDG_CONFIG_HOME/muster/config.yaml.
#pragma once

#include <map>
#include <optional>

#include "base/units.h"
#include "places/place.h"
#include "text/yaml.h"

namespace muster::cli {

struct Defaults {
  std::optional<int> jobs;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<Duration> grace;
  std::string notify;  // A shell command, or empty.
  const Place* place = nullptr;
  std::map<std::string, SiteSettings> sites;    // By the place's name.
  std::map<std::string, yaml::Node> by_format;  // Each format knows what its own key holds.

  yaml::Node settings_of(const std::string& key) const {
    const auto found = by_format.find(key);
    return found != by_format.end() ? found->second : yaml::Node();
  }
};

// The file need not exist. Throws InputError.
Defaults read_config_file(const std::vector<std::string>& keys_of_formats);

Duration parse_poll(std::string_view text);  // Throws UsageError.

}  // namespace muster::cli

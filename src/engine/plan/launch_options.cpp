#include "engine/plan/launch_options.h"

#include "os/path.h"

namespace muster {

std::optional<int64_t> failure_limit(const Campaign& campaign, const LaunchOptions& options) {
  const auto limit = options.max_failures ? options.max_failures : campaign.max_failures;
  return limit == INT64_MAX ? std::nullopt : limit;
}

void place_container(const Campaign& campaign, const LaunchOptions& options, Container& container) {
  if (!options.uses_containers) container = {};
  if (container.image.empty()) return;
  const std::string path =
      os::normal_path(os::join_path(campaign.home, os::expand_home(container.image)));
  const bool is_path =
      container.image.find("://") == std::string::npos &&
      (container.image.ends_with(".sif") || container.image.find_first_of(".~") == 0);
  // A bare name such as "python" may well be that of a folder too.
  if (is_path || os::exists(path + "/bin/sh") || os::is_symlink(path + "/bin/sh") ||
      os::exists(path + "/.singularity.d"))
    container.image = path;
}

}  // namespace muster

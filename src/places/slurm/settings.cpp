#include "places/slurm/settings.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/strings.h"
#include "places/cluster/cluster_place.h"

namespace muster::slurm {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 17> kLetters = {{
    {"A", "account"},
    {"a", "array"},
    {"C", "constraint"},
    {"c", "cpus-per-task"},
    {"D", "chdir"},
    {"e", "error"},
    {"G", "gpus"},
    {"J", "job-name"},
    {"M", "clusters"},
    {"N", "nodes"},
    {"n", "ntasks"},
    {"o", "output"},
    {"p", "partition"},
    {"q", "qos"},
    {"t", "time"},
    {"w", "nodelist"},
    {"x", "exclude"},
}};

constexpr std::array<KeyHint, 9> kOwnOptions = {{
    {"array", "'params' makes the tasks, and 'max_parallel' throttles them"},
    {"output", kHintForLogs},
    {"error", kHintForLogs},
    {"chdir", "use 'cwd'"},
    {"wrap", "use 'run'"},
    {"export", "tasks get this shell's environment; 'env' adds to it"},
    {"wait", "'muster run' waits by itself"},
    {"quiet", "use 'muster run --quiet'"},
    {"test-only", "use 'muster run --dry-run'"},
}};

}  // namespace

std::string setting_key(std::string_view written) {
  std::string_view bare = written;
  while (bare.starts_with('-')) bare.remove_prefix(1);
  const auto* letter = std::ranges::find(kLetters, bare, &KeyHint::first);
  std::string key =
      replace_all(to_lower(letter != kLetters.end() ? letter->second : bare), "_", "-");
  if (key.size() < 2 || !is_setting_name(key, '-')) {
    throw Error(fmt::format("'{}' is not the long name of an option of sbatch", written),
                "write, for example, 'partition: gpu'");
  }
  refuse_own_setting(kOwnOptions, key);
  return key;
}

}  // namespace muster::slurm

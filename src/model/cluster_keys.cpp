#include "model/cluster_keys.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::array<Pair, 17> kSlurmLetters = {{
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

constexpr std::string_view kLogs = "each task's output is in its folder; 'muster logs' shows it";

// With what to do instead.
constexpr std::array<Pair, 9> kSlurmOwn = {{
    {"array", "'params' makes the tasks, and 'max_parallel' throttles them"},
    {"output", kLogs},
    {"error", kLogs},
    {"chdir", "use 'cwd'"},
    {"wrap", "use 'run'"},
    {"export", "tasks get this shell's environment; 'env' adds to it"},
    {"wait", "'muster run' waits by itself"},
    {"quiet", "use 'muster run --quiet'"},
    {"test-only", "use 'muster run --dry-run'"},
}};

constexpr std::array<Pair, 8> kHtcondorOwn = {{
    {"executable", "use 'run'"},
    {"arguments", "use 'run'"},
    {"queue", "'params' makes the tasks"},
    {"initialdir", "use 'cwd'"},
    {"output", kLogs},
    {"error", kLogs},
    {"log", "'muster status' tells what the event log holds"},
    {"transfer_output_files", "all that a task writes to {{dir}} comes back"},
}};

template <size_t kCount>
void refuse_own(const std::array<Pair, kCount>& own, const std::string& key) {
  const auto* found = std::ranges::find(own, key, &Pair::first);
  if (found == own.end()) return;
  throw Error(fmt::format("Muster sets '{}' itself", key), std::string(found->second));
}

bool is_name(std::string_view key, char joiner) {
  return !key.empty() &&
         std::ranges::all_of(key, [&](char c) { return is_word_character(c) || c == joiner; });
}

}  // namespace

std::string cluster_key(Place place, std::string_view written) {
  if (place == Place::kHtcondor) {
    if (!is_name(written.substr(written.starts_with('+') ? 1 : 0), '.')) {
      throw Error(fmt::format("'{}' is not a command of a submit file", written),
                  "write, for example, 'request_disk: 10G' or '+Project: \'\"vision\"\''");
    }
    refuse_own(kHtcondorOwn, to_lower(written));
    return std::string(written);
  }
  std::string_view bare = written;
  while (bare.starts_with('-')) bare.remove_prefix(1);
  const auto* letter = std::ranges::find(kSlurmLetters, bare, &Pair::first);
  std::string key =
      replace_all(to_lower(letter != kSlurmLetters.end() ? letter->second : bare), "_", "-");
  if (key.size() < 2 || !is_name(key, '-')) {
    throw Error(fmt::format("'{}' is not the long name of an option of sbatch", written),
                "write, for example, 'partition: gpu'");
  }
  refuse_own(kSlurmOwn, key);
  return key;
}

}  // namespace muster

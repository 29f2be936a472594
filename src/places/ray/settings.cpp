#include "places/ray/settings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "places/cluster/cluster_place.h"

namespace muster::ray {
namespace {

constexpr double kSliverOfNode = 0.001;  // Each node has 1 of the resource "node:ADDRESS".
constexpr size_t kNodeIdLength = 56;

constexpr std::array<KeyHint, 6> kOwnOptions = {{
    {"entrypoint", "use 'run'"},
    {"entrypoint-num-cpus", "use 'cpus', or --per-worker"},
    {"entrypoint-num-gpus", "use 'gpus', or --per-worker"},
    {"entrypoint-memory", "use 'memory', or --per-worker"},
    {"submission-id", "'muster status' shows each job's id"},
    {"working-dir", "use 'cwd'; the nodes must share that folder"},
}};

// Of "a=1 b=2". A comma may follow each.
Variables pairs_in(std::string text) {
  std::ranges::replace_if(text, is_space, ' ');
  Variables pairs;
  for (std::string_view word : split(text, ' ')) {
    if (word.ends_with(',')) word.remove_suffix(1);
    if (word.empty()) continue;
    const size_t equals = word.find('=');
    pairs.emplace_back(word.substr(0, equals), equals == kNowhere ? "" : word.substr(equals + 1));
  }
  return pairs;
}

void add_resources(const std::string& text, Wishes& wishes) {
  for (const auto& [name, value] : pairs_in(text)) {
    const double amount = parse_number(value).value_or(0);
    if (name.empty() || !std::isfinite(amount) || amount <= 0) {
      throw Error(fmt::format("'{}' is not a list of Ray's resources", text),
                  "write, for example, 'resources: licence=1 fast_disk=0.5'");
    }
    if (name == "CPU" || name == "GPU" || name == "memory") {
      throw Error(fmt::format("Muster asks Ray for '{}' itself", name),
                  "use 'cpus', 'gpus' and 'memory', or --per-worker");
    }
    wishes.resources[name] = amount;
  }
}

void add_labels(const std::string& text, Wishes& wishes) {
  for (const auto& [name, selector] : pairs_in(text)) {
    if (name.empty() || selector.empty()) {
      throw Error(fmt::format("'{}' is not a list of Ray's labels", text),
                  "write, for example, 'labels: room=lab ray.io/accelerator-type=in(A100,H100)'");
    }
    wishes.labels[name] = selector;
  }
}

void add_node(const std::string& node, Wishes& wishes) {
  if (node.size() == kNodeIdLength && std::ranges::all_of(node, is_word_character)) {
    wishes.labels.try_emplace("ray.io/node-id", node);
  } else {
    wishes.resources["node:" + node] = kSliverOfNode;
  }
}

}  // namespace

std::string setting_key(std::string_view written) {
  const std::vector<std::string> known = {"setup", "resources", "labels", "node", "poll"};
  std::string key = replace_all(to_lower(written), "_", "-");
  if (std::ranges::count(known, key) > 0) return key;
  refuse_own_setting(kOwnOptions, key);
  const bool is_of_shell = key == "address" || key == "headers" || key.ends_with("token");
  throw Error(fmt::format("'{}' is not a setting for Ray", written),
              is_of_shell
                  ? "Muster takes RAY_ADDRESS and Ray's token from your shell, as 'ray' does"
                  : suggest(key, known));
}

Wishes wishes_in(const Variables& settings) {
  Wishes wishes;
  for (const auto& [key, value] : settings) {
    if (key == "poll")
      throw Error("'poll' is not a setting of a campaign", "use --poll, or your config file");
    if (is_off(value)) continue;
    if (key == "resources") add_resources(value, wishes);
    if (key == "labels") add_labels(value, wishes);
    if (key == "node" || key == kPinKey) add_node(value, wishes);
  }
  return wishes;
}

}  // namespace muster::ray

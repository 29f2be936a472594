#include "places/described/catalogue.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/mistake.h"
#include "base/strings.h"
#include "places/described/gridengine.h"
#include "places/described/read_description.h"

namespace muster::described {
namespace {

constexpr size_t kLongestName = 24;  // It is part of each job's name.

// A cluster's name is a key of campaigns and of the config file, beside these.
constexpr std::string_view kOtherKeys =
    "checkpoint clusters cpus cwd env exclusive follow gpu_memory gpu_memory_by gpus grace image "
    "inputs jobs max_failures max_parallel memory metrics mounts name needs nodes notify on over "
    "params pick ports priority random_seed ranks repeats results retries run samples search setup "
    "snapshot stall steps stop submit_files time where";

void check_name(const yaml::Node& key, const std::vector<std::string>& taken) {
  const std::string& name = key.text;
  if (!is_identifier(name) || name != to_lower(name) || name.size() > kLongestName) {
    throw Mistake(key.span, fmt::format("'{}' cannot name a cluster", name),
                  fmt::format("use up to {} small letters, digits and underscores", kLongestName));
  }
  if (std::ranges::count(taken, name) + std::ranges::count(split(kOtherKeys, ' '), name) > 0) {
    throw Mistake(key.span, fmt::format("'{}' has a meaning already", name),
                  "give the cluster another name");
  }
}

yaml::Node overlaid(yaml::Node base, const yaml::Node& own) {
  if (!base.is_map() || !own.is_map()) return own;
  for (const yaml::Entry& entry : own.entries) {
    const auto found = std::ranges::find_if(base.entries, [&](const yaml::Entry& other) {
      return to_lower(other.key.text) == to_lower(entry.key.text);
    });
    if (found == base.entries.end()) {
      base.entries.push_back(entry);
    } else {
      *found = {entry.key, overlaid(found->value, entry.value)};
    }
  }
  return base;
}

using Bodies = std::map<std::string, yaml::Node>;

yaml::Node with_base(const yaml::Entry& entry, const Bodies& bodies) {
  auto base = bodies.find(entry.key.text);
  for (const auto& [key, like] : entry.value.entries) {
    if (to_lower(key.text) != "like") continue;
    base = bodies.find(like.text);
    if (base != bodies.end()) continue;
    std::vector<std::string> names;
    for (const auto& [name, body] : bodies) names.push_back(name);
    throw Mistake(like.span, fmt::format("no cluster '{}' is described above", like.text),
                  suggest(like.text, names));
  }
  if (base == bodies.end()) return entry.value;
  return entry.value.is_blank() ? base->second : overlaid(base->second, entry.value);
}

yaml::Node built_in() {
  Diagnostics none;
  const auto file = std::make_shared<const SourceFile>(
      SourceFile{"(built-in description)", std::string(gridengine_yaml())});
  return yaml::parse(file, none).value_or(yaml::Node());
}

}  // namespace

std::vector<Description> read_catalogue(const yaml::Node& clusters,
                                        const std::vector<std::string>& taken,
                                        Diagnostics& diagnostics) {
  if (!clusters.is_map() && !clusters.is_blank()) {
    diagnostics.error(clusters.span, "this must be a map of descriptions, by name")
        .hint("for example: gridengine: {longest_time: 24h}");
  }
  std::vector<yaml::Entry> entries = clusters.entries;
  if (clusters.find(kGridEngine) == nullptr)
    entries.insert(entries.begin(), {yaml::scalar(std::string(kGridEngine), {})});

  Bodies bodies = {{std::string(kGridEngine), built_in()}};
  std::vector<Description> all;
  for (const yaml::Entry& entry : entries) {
    Diagnostics own;
    attempt(own, [&] {
      check_name(entry.key, taken);
      const yaml::Node& body = bodies[entry.key.text] = with_base(entry, bodies);
      Description description = read_description(entry.key, body, own);
      if (!own.has_errors()) all.push_back(std::move(description));
    });
    diagnostics.add_all(own);
  }
  return all;
}

}  // namespace muster::described

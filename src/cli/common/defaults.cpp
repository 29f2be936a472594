#include "cli/common/defaults.h"

#include "base/errors.h"
#include "base/strings.h"
#include "cli/common/arguments.h"
#include "cli/common/worker_wishes.h"
#include "os/file.h"
#include "places/cluster/protocol/cluster.h"
#include "places/cluster/site_values.h"
#include "places/table/table.h"
#include "text/encoding.h"
#include "text/notify_setting.h"
#include "text/yaml.h"

namespace muster::cli {
namespace {

CardSizes read_card_sizes(const yaml::Node& node) {
  if (!node.is_map()) return {{"", parse_bytes(node.text)}};
  CardSizes sizes;
  for (const auto& [name, size] : node.entries) sizes[to_lower(name.text)] = parse_bytes(size.text);
  return sizes;
}

// Gives false for another key.
bool read_worker_wish(const std::string& key, const yaml::Node& node, WorkerWishes& wishes) {
  if (key == "workers") set_worker_wish(wishes, kWorkerCountKey, node.text);
  if (key != "per_worker" && key != "per-worker") return key == "workers";
  if (!node.is_map())
    throw Error(fmt::format("'{}' takes a map", key),
                "for example: {cpus: 32, gpus: 4, time: 12h}");
  for (const auto& [name, size] : node.entries)
    set_worker_wish(wishes, to_lower(name.text), size.text);
  return true;
}

void read_site(const yaml::Node& node, const Place& place, SiteSettings& site,
               Diagnostics& diagnostics) {
  if (!node.is_map() && !node.is_blank())
    throw UsageError("this must be a map of settings", "for example: partition: gpu");
  for (const auto& [key, value] : node.entries) {
    try {
      if (place.make_cluster && read_worker_wish(to_lower(key.text), value, site.workers)) continue;
      const std::string name = place.setting_key(key.text);
      std::string text = value.is_blank() ? "true" : value.text;
      for (const yaml::Node& line : value.items) text += line.text + "\n";
      if (name == "cards") {
        site.cards = read_card_sizes(value);
        continue;
      }
      if (value.is_map() || (value.is_list() && name != "setup"))
        throw Error(fmt::format("'{}' takes one value", name));
      if (name == "poll") {
        site.poll = parse_poll(text);
      } else if (name == "bundle") {
        site.bundle = parse_count("'bundle'", text, 1);
      } else {
        check_site_value(text);
        set_setting(site.settings, name, std::move(text));
      }
    } catch (const Error& error) {
      diagnostics.error(key.span, "{}", error.what()).hint(error.hint());
    }
  }
}

void read_setting(const yaml::Entry& entry, const Words& keys_of_formats, Defaults& defaults,
                  Diagnostics& diagnostics) {
  const std::string key = to_lower(entry.key.text);
  const std::string& value = entry.value.text;
  try {
    if (key == "jobs") {
      defaults.jobs = parse_count("'jobs'", value, 1);
    } else if (key == "cpus") {
      defaults.cpus = parse_count("'cpus'", value, 1);
    } else if (key == "memory") {
      defaults.memory = parse_bytes(value);
    } else if (key == "grace") {
      defaults.grace = parse_duration(value);
    } else if (key == "notify") {
      defaults.notify = read_notify(entry.value);
    } else if (key == "on") {
      defaults.place = find_place(parse_choice("'on'", value, place_names()));
    } else if (const Place* place = find_place(key); place != nullptr && place->setting_key) {
      read_site(entry.value, *place, defaults.sites[key], diagnostics);
    } else if (std::ranges::count(keys_of_formats, key) > 0) {
      defaults.by_format[key] = entry.value;
    } else if (key != "clusters") {
      Words known = {"jobs", "cpus", "memory", "grace", "notify", "on", "clusters"};
      std::ranges::copy(names_of_places_with_settings(), std::back_inserter(known));
      std::ranges::copy(keys_of_formats, std::back_inserter(known));
      diagnostics.error(entry.key.span, "unknown setting '{}'", entry.key.text)
          .hint(suggest(key, known));
    }
  } catch (const UsageError& error) {
    diagnostics.error(entry.value.span, "{}", error.what()).hint(error.hint());
  }
}

}  // namespace

Duration parse_poll(std::string_view text) {
  const Duration interval = parse_duration(text);
  if (interval < std::chrono::milliseconds(100))
    throw UsageError("that is too often", "sites ask for 30s or more");
  return interval;
}

Defaults read_config_file(const Words& keys_of_formats) {
  const std::string path = config_file_path();
  auto bytes = os::read_file(path, kLargestConfig);
  if (!bytes) return {};

  Diagnostics diagnostics;
  report_described_clusters(diagnostics);
  diagnostics.throw_if_errors();  // Else the names of those clusters would be unknown below.
  Defaults defaults;
  if (const auto root = yaml::parse(decode_source(path, *bytes), diagnostics)) {
    if (!root->is_map() && !root->is_blank()) {
      diagnostics.error(root->span, "this must be a map of settings").hint("for example: cpus: 8");
    }
    for (const yaml::Entry& entry : root->entries)
      read_setting(entry, keys_of_formats, defaults, diagnostics);
  }
  diagnostics.throw_if_errors();
  return defaults;
}

}  // namespace muster::cli

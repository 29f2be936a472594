#include "cli/defaults.h"

#include "base/errors.h"
#include "base/strings.h"
#include "cli/arguments.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "text/encoding.h"
#include "text/yaml.h"

namespace muster::cli {
namespace {

constexpr size_t kLargestFile = 1 << 20;

void read_setting(const yaml::Entry& entry, Defaults& defaults, Diagnostics& diagnostics) {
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
    } else if (key == "submit_files") {
      defaults.submit_files = entry.value;
    } else {
      diagnostics.error(entry.key.span, "unknown setting '{}'", entry.key.text)
          .hint(suggest(key, {"jobs", "cpus", "memory", "grace", "submit_files"}));
    }
  } catch (const UsageError& error) {
    diagnostics.error(entry.value.span, "{}", error.what()).hint(error.hint());
  }
}

}  // namespace

Defaults read_defaults() {
  const std::string base = os::variable("XDG_CONFIG_HOME").value_or("");
  const std::string path =
      (base.empty() ? os::expand_home("~/.config") : base) + "/muster/config.yaml";
  auto bytes = os::read_file(path, kLargestFile);
  if (!bytes) return {};

  Diagnostics diagnostics;
  Defaults defaults;
  if (const auto root = yaml::parse(decode_source(path, std::move(*bytes)), diagnostics)) {
    if (!root->is_map() && !root->is_blank()) {
      diagnostics.error(root->span, "this must be a map of settings").hint("for example: cpus: 8");
    }
    for (const yaml::Entry& entry : root->entries) read_setting(entry, defaults, diagnostics);
  }
  diagnostics.throw_if_errors();
  return defaults;
}

}  // namespace muster::cli

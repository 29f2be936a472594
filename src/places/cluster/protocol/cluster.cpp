#include "places/cluster/protocol/cluster.h"

#include "base/strings.h"

namespace muster {

void JobLimits::tighten(const JobLimits& other) {
  const auto lower = [](auto& ours, const auto& theirs) {
    if (theirs && (!ours || *theirs < *ours)) ours = theirs;
  };
  lower(time, other.time);
  lower(cpus, other.cpus);
  lower(memory, other.memory);
  lower(cpu_time, other.cpu_time);
}

Variables Cluster::with_defaults(const Variables& defaults, const Variables& own,
                                 const JobTask&) const {
  Variables settings = defaults;
  for (const auto& [key, value] : own) set_setting(settings, key, value);
  return settings;
}

std::string script_head(const Submission& submission) {
  return submission.setup.empty() ? "#!/bin/sh\n" : "#!/bin/bash\n" + setup_lines(submission);
}

std::string setup_lines(const Submission& submission) {
  if (submission.setup.empty()) return "";
  // `module` is a function that only a login shell has.
  return "type module &>/dev/null || for f in /etc/profile.d/*mod*.sh; do . \"$f\"; "
         "done &>/dev/null\nset -e\n" +
         std::string(trim(submission.setup)) + "\n";
}

std::optional<std::string> setting_in(const Variables& settings, std::string_view key) {
  for (const auto& [name, value] : settings) {
    if (to_lower(name) == to_lower(key)) return value;
  }
  return std::nullopt;
}

bool is_off(std::string_view value) { return to_lower(value) == "false"; }

void set_setting(Variables& settings, const std::string& key, std::string value) {
  for (auto& [name, present] : settings) {
    if (to_lower(name) != to_lower(key)) continue;
    present = std::move(value);
    return;
  }
  settings.emplace_back(key, std::move(value));
}

}  // namespace muster

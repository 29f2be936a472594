#include "cli/run_environment.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/errors.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "places/pool/terms.h"
#include "probe/python_environment.h"
#include "text/variable_uses.h"

namespace muster::cli {
namespace {

std::string variable_in(const std::string& entry) { return entry.substr(0, entry.find('=')); }

// A value may be a secret whatever its name, so it does not pass through the run folder.
std::string as_choice(const std::string& name) {
  const auto value = os::variable(name.c_str());
  return value ? fmt::format("{}={:x}", name, digest(*value)) : "";
}

std::string campaign_text(const RunOptions& options) {
  if (options.one_liner) return join(options.one_liner->command, " ");
  return os::is_regular(options.file) ? os::read_file(options.file).value_or("") : "";
}

std::set<std::string> environment_of(pid_t pid) {
  const std::string packed = os::read_file(fmt::format("/proc/{}/environ", pid)).value_or("");
  const std::vector<std::string_view> entries = split(packed, '\0');
  return {entries.begin(), entries.end()};
}

}  // namespace

ShellChoices shell_choices(const RunOptions& options, const LaunchOptions& launch) {
  ShellChoices choices{.python = has_activated_python() ? python_program() : ""};
  const std::string text = campaign_text(options);
  for (const std::string& entry : os::environment()) {
    const std::string name = variable_in(entry);
    if (!reads_variable(text, name) || overrides_variable(text, name) || is_of_a_login(entry) ||
        describes_surroundings(name) || mask_variables(entry) != entry)
      continue;
    const auto carries_it = [&](const std::string& option) {
      return option.ends_with("=" + entry);
    };
    if (std::ranges::none_of(launch.format_options, carries_it))
      choices.variables.push_back(as_choice(name));
  }
  return choices;
}

void require_same_choices(const ShellChoices& asked) {
  if (const std::string own = python_program(); !asked.python.empty() && asked.python != own) {
    throw UsageError(
        fmt::format("this shell's Python is {}, but tasks get the runner's, which is {}",
                    asked.python, own.empty() ? "none" : own),
        fmt::format("to go on with the runner's, deactivate this one; otherwise, {}",
                    kReplaceRunnerHint));
  }
  Words unlike;
  for (const std::string& choice : asked.variables) {
    if (choice != as_choice(variable_in(choice))) unlike.push_back(variable_in(choice));
  }
  if (unlike.empty()) return;
  throw UsageError(
      fmt::format("the campaign reads {}, and tasks would not get what this shell has set, but the "
                  "runner's environment",
                  some_of(unlike)),
      fmt::format("to go on with the runner's, unset {} here; otherwise, {}",
                  unlike.size() == 1 ? "it" : "them", kReplaceRunnerHint));
}

Words variables_unlike(const Holder& runner) {
  if (!runner.host.shares_pids_with(os::Host::here())) return {};
  const std::set<std::string> theirs = environment_of(runner.process.pid);
  if (theirs.size() <= 1) return {};
  const std::set<std::string> own = environment_of(::getpid());
  std::set<std::string> names;
  for (const std::string& entry : own) {
    if (!theirs.contains(entry) && !is_of_a_login(entry)) names.insert(variable_in(entry));
  }
  // A runner in a job has many variables that only tell of the job.
  for (const std::string& entry : theirs) {
    if (!own.contains(entry) && !is_of_a_login(entry) &&
        !describes_surroundings(variable_in(entry)))
      names.insert(variable_in(entry));
  }
  return {names.begin(), names.end()};
}

}  // namespace muster::cli

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "cli/commands.h"
#include "engine/profiler.h"
#include "os/file.h"
#include "os/limits.h"
#include "report/output.h"
#include "report/profile_summary.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

Duration parse_interval(const std::optional<std::string>& text) {
  const Duration interval = text ? parse_duration(*text) : 250ms;
  if (interval < 20ms) throw UsageError("--interval is too short", "the shortest is 20ms");
  return interval;
}

// Opened first, so that a mistaken path does not show only after hours.
os::Fd open_trace_file(const std::optional<std::string>& path) {
  os::Fd file = path ? os::try_open(*path, O_WRONLY | O_CREAT | O_TRUNC) : os::Fd();
  if (path && !file) {
    throw UsageError(fmt::format("cannot write '{}': {}", *path, std::strerror(errno)),
                     "choose another file");
  }
  return file;
}

}  // namespace

Exit profile_command(const Words& words) {
  Arguments arguments(
      "profile", "[OPTIONS] -- COMMAND...\n       muster profile [OPTIONS] --pid PID",
      "Runs a command as it is, then says on stderr what it used and what slowed it.");
  std::optional<std::string> pid;
  std::optional<std::string> interval;
  std::optional<std::string> path;
  arguments.option("--pid", "PID", pid, "Watch a running process, until it ends or Ctrl-C");
  arguments.option("--interval", "TIME", interval,
                   "Between samples (default: 250ms; at least 20ms)");
  arguments.option("-o,--output", "FILE", path, "Save the trace as CSV");
  const auto dashes = std::ranges::find(words, "--");
  const Words rest = arguments.parse({words.begin(), dashes});
  const Words command(dashes == words.end() ? dashes : dashes + 1, words.end());
  if (!rest.empty() || command.empty() != pid.has_value()) {
    throw UsageError("give either a command after '--', or --pid",
                     "for example: muster profile -- python train.py");
  }

  const Duration pause = parse_interval(interval);
  const auto process = static_cast<pid_t>(pid ? parse_count("--pid", *pid, 1) : 0);
  const os::Fd file = open_trace_file(path);
  const Profile profile =
      pid ? profile_process(process, pause) : muster::profile_command(command, pause);
  if (profile.csv.empty()) return static_cast<Exit>(profile.exit_code);

  const Advice advice = advise(profile.trace, {.usable_cpus = os::usable_cpus(),
                                               .is_launcher = profile.usage.has(Usage::kLauncher)});
  print_message(profile_summary(profile.seconds, profile.usage, profile.trace, advice,
                                Style::of(STDERR_FILENO)));
  if (file && !os::write_all(file.get(), profile.csv)) os::throw_errno("write", path.value_or(""));
  return static_cast<Exit>(profile.exit_code);
}

}  // namespace muster::cli

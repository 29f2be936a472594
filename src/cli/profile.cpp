#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/output_file.h"
#include "engine/profiler.h"
#include "os/file.h"
#include "probe/provenance/secrets.h"
#include "view/advice/profile_summary.h"
#include "view/page/pages.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

Duration parse_interval(const std::optional<std::string>& text) {
  const Duration interval = text ? parse_duration(*text) : 250ms;
  if (interval < 20ms) throw UsageError("--interval is too short", "the shortest is 20ms");
  return interval;
}

os::Fd open_trace_file(const std::string& path, int flags) {
  os::Fd file = os::try_open(path, O_WRONLY | O_CREAT | flags);
  if (!file) {
    throw UsageError(fmt::format("cannot write '{}': {}", path, std::strerror(errno)),
                     "choose another file");
  }
  return file;
}

// Only a regular file that is no link can be replaced as the trace grows.
bool is_plain_file(const std::string& path) {
  const auto status = os::status_of(path);
  return status && status->is_regular && !os::is_symlink(path);
}

// What lies behind /dev/stdout or a pipe is added to. Any other file is replaced.
void save_trace(const std::string& path, const os::Fd& held, std::string_view csv) {
  const auto status = os::status_of(path);
  const bool is_stream =
      status && (!status->is_regular || (path.starts_with("/dev/") && !is_plain_file(path)));
  const os::Fd emptied = is_stream ? os::Fd() : open_trace_file(path, O_TRUNC);
  os::write_to(is_stream ? held : emptied, csv, path);
}

Fate fate_of(const Profile& profile) {
  constexpr int kSignalled = 128;
  if (profile.exit_code == 0) return Fate::kSucceeded;
  return profile.exit_code > kSignalled ? Fate::kCutOff : Fate::kOpen;
}

page::Page page_of(const Profile& profile, const Advice& advice, const std::string& subject) {
  Words notes;
  for (const std::string& caveat : advice.caveats) notes.push_back("it " + caveat);
  return page::trace_page({"Profile", command_without_secrets(subject), profile.trace,
                           as_one_job(profile.trace, advice), std::move(notes)});
}

}  // namespace

Exit profile_command(const Words& words) {
  Arguments arguments(
      "profile", "[OPTIONS] -- COMMAND...\n       muster profile [OPTIONS] --pid PID",
      "Runs a command as it is, then says on stderr what it used and what slowed it.");
  std::optional<std::string> pid;
  std::optional<std::string> interval;
  std::optional<std::string> path;
  std::optional<std::string> page_path;
  Words outputs;
  arguments.option("--pid", "PID", pid, "Watch a running process, until it ends or Ctrl-C");
  arguments.option("--interval", "TIME", interval,
                   "Between samples (default: 250ms; at least 20ms)");
  arguments.repeated("-o,--output", "FILE", outputs,
                     "Save the trace as CSV, or a page if FILE ends in .html; both can be given");
  const auto dashes = std::ranges::find(words, "--");
  const Words rest = arguments.parse({words.begin(), dashes});
  const Words command(dashes == words.end() ? dashes : dashes + 1, words.end());
  if (!rest.empty() || command.empty() != pid.has_value()) {
    throw UsageError("give either a command after '--', or --pid",
                     "for example: muster profile -- python train.py");
  }

  for (const std::string& file : outputs)
    (to_lower(file).ends_with(".html") ? page_path : path) = file;
  if (page_path) check_output_file(*page_path);
  if (path) check_output_file(*path, OutputKind::kTrace);
  Sampling sampling{parse_interval(interval)};
  const auto process = static_cast<pid_t>(pid ? parse_count("--pid", *pid, 1) : 0);
  // The file is opened first, so that a mistaken path does not show only after hours.
  const os::Fd held = path ? open_trace_file(*path, O_APPEND) : os::Fd();
  if (path && is_plain_file(*path)) sampling.mirror = path;
  const Profile profile =
      pid ? profile_process(process, sampling) : muster::profile_command(command, sampling);
  if (profile.csv.empty()) return static_cast<Exit>(profile.exit_code);

  const Advice advice = advise(
      profile.trace, {.context = profile.context, .fate = pid ? Fate::kOpen : fate_of(profile)});
  print_message(profile_summary(profile.seconds, profile.usage, profile.trace, profile.unused_cards,
                                advice, Style::of(STDERR_FILENO)));
  if (path) save_trace(*path, held, profile.csv);
  if (page_path)
    write_page(page_of(profile, advice, pid ? "process " + *pid : join(command, " ")), *page_path);
  return static_cast<Exit>(profile.exit_code);
}

}  // namespace muster::cli

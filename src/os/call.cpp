#include "os/call.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::os {
namespace {

constexpr Duration kShortestNap = std::chrono::microseconds(100);
constexpr Duration kLongestNap = std::chrono::milliseconds(20);
constexpr int64_t kLongestComplaint = 1 << 16;
constexpr int kCannotRun = 127;

// Takes a program's output. A pipe would be held open by any process left in the background.
Fd file_in_memory() {
  Fd file(::memfd_create("answer", MFD_CLOEXEC));
  if (!file) throw_errno("call a program");
  return file;
}

pid_t start_call(const Call& call, const Fd& out, const Fd& err) {
  const auto program = find_program(call.argv.front(), search_path(), ".");
  if (!program) return -1;
  Spawn what{.program = *program,
             .argv = call.argv,
             .descriptors = {-1, out.get(), call.shows_errors ? STDERR_FILENO : err.get()}};
  if (call.held >= 0) what.descriptors.push_back(call.held);
  std::vector<const char*> entries;
  if (call.environment) {
    for (const std::string& entry : *call.environment) entries.push_back(entry.c_str());
    entries.push_back(nullptr);
    what.environment = entries.data();
  }
  return spawn(what);
}

}  // namespace

Duration call_limit(Duration usual) {
  const double seconds = parse_number(variable("MUSTER_CALL_LIMIT").value_or("")).value_or(0);
  return seconds > 0 && seconds < 1e9 ? Duration(static_cast<int64_t>(seconds * 1e6)) : usual;
}

std::string Answer::complaint() const {
  std::vector<std::string> lines;
  for (std::string_view line : split(trim(err).empty() ? out : err, '\n')) {
    for (const std::string_view mark : {"error: ", "ERROR: ", "submission failed: "}) {
      if (const size_t at = line.find(mark); at != kNowhere) line.remove_prefix(at + mark.size());
    }
    if (!trim(line).empty() && lines.size() < 4) lines.emplace_back(trim(line));
  }
  if (!lines.empty()) return join(lines, "; ");
  return exit_code ? fmt::format("exit code {}", *exit_code) : "no answer";
}

Answer call(const Call& call) {
  const Fd out = file_in_memory();
  const Fd err = file_in_memory();
  const pid_t pid = start_call(call, out, err);
  if (pid < 0)
    return {.exit_code = kCannotRun, .err = fmt::format("cannot run '{}'", call.argv.front())};

  Answer answer;
  const Instant began = now();
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(pid, &status, WNOHANG)) == 0 && !call.stop.stop_requested()) {
    answer.is_late = now() - began > call.limit;
    if (answer.is_late || std::cmp_greater(size_of(out.get()), call.most_bytes)) {
      ::kill(-pid, SIGKILL);
      // A program that is stuck on a dead mount does not even die.
      std::this_thread::sleep_for(kLongestNap);
      ::waitpid(pid, nullptr, WNOHANG);
      break;
    }
    std::this_thread::sleep_for(
        std::clamp<Duration>((now() - began) / 20, kShortestNap, kLongestNap));
  }
  if (ended == pid && WIFEXITED(status)) answer.exit_code = WEXITSTATUS(status);
  if (ended == pid && WIFSIGNALED(status)) answer.signal = WTERMSIG(status);
  const auto size = static_cast<size_t>(size_of(out.get()));
  answer.out = read_at(out.get(), 0, size > call.most_bytes ? call.most_bytes + 1 : size);
  answer.err = read_at(err.get(), 0, std::min(size_of(err.get()), kLongestComplaint));
  return answer;
}

}  // namespace muster::os

#include "os/call.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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
constexpr size_t kLongestComplaint = 1 << 16;
constexpr int kCannotRun = 127;

// One of the program's two outputs.
struct Pipe {
  Pipe(std::string& into, size_t most_bytes) : text(into), most(most_bytes) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("call a program");
    reader = Fd(ends[0]);
    writer = Fd(ends[1]);
  }

  // Takes all that a pipe which is ready holds.
  void read() {
    int count = 0;
    ::ioctl(reader.get(), FIONREAD, &count);
    std::string bytes(count, '\0');
    if (count == 0 || ::read(reader.get(), bytes.data(), count) != count) reader = Fd();
    if (text.size() <= most) text += bytes;
  }

  std::string& text;
  size_t most;
  Fd reader;
  Fd writer;
};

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
  Answer answer;
  Pipe out(answer.out, call.most_bytes);
  Pipe err(answer.err, kLongestComplaint);
  const pid_t pid = start_call(call, std::exchange(out.writer, {}), std::exchange(err.writer, {}));
  if (pid < 0)
    return {.exit_code = kCannotRun, .err = fmt::format("cannot run '{}'", call.argv.front())};

  const Instant began = now();
  int status = 0;
  for (pid_t ended = 0; !call.stop.stop_requested();) {
    if (ended == 0) ended = ::waitpid(pid, &status, WNOHANG);
    const bool is_over = ended != 0 && (!call.awaits_helpers || (!out.reader && !err.reader));
    const Duration nap =
        is_over ? Duration() : std::clamp((now() - began) / 20, kShortestNap, kLongestNap);
    const timespec timeout{0, std::chrono::nanoseconds(nap).count()};
    std::array<pollfd, 2> pipes = {{{out.reader.get(), POLLIN}, {err.reader.get(), POLLIN}}};
    ::ppoll(pipes.data(), pipes.size(), &timeout, nullptr);
    if (pipes[0].revents != 0) out.read();
    if (pipes[1].revents != 0) err.read();
    if (is_over) {
      if (ended == pid && WIFEXITED(status)) answer.exit_code = WEXITSTATUS(status);
      if (ended == pid && WIFSIGNALED(status)) answer.signal = WTERMSIG(status);
      break;
    }
    answer.is_late = now() - began > call.limit;
    if (answer.is_late || answer.out.size() > call.most_bytes) {
      ::kill(-pid, SIGKILL);
      // A program that is stuck on a dead mount does not even die.
      std::this_thread::sleep_for(kLongestNap);
      ::waitpid(pid, nullptr, WNOHANG);
      break;
    }
  }
  return answer;
}

}  // namespace muster::os

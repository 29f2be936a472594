#include "exec/cluster/errand.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int kNotFound = 127;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) os::throw_errno("make a pipe");
    reader = os::Fd(ends[0]);
    writer = os::Fd(ends[1]);
  }

  void read_into(std::string& text, const os::Poller& poller) {
    if (!reader || !poller.is_ready(reader.get())) return;
    std::array<char, 16384> buffer{};
    const ssize_t count = ::read(reader.get(), buffer.data(), buffer.size());
    if (count > 0) {
      text.append(buffer.data(), count);
    } else {
      reader = os::Fd();
    }
  }

  os::Fd reader;
  os::Fd writer;
};

pid_t start(const Call& call, const std::string& program, int out, int err) {
  const std::vector<std::string> inherited = os::environment();
  std::vector<const char*> environment;
  for (const std::string& entry : inherited) {
    const auto hides = [&](const std::string& prefix) { return entry.starts_with(prefix); };
    // Without these, the commands may not find their cluster.
    const bool is_vital = entry.starts_with("SLURM_CONF") || entry.starts_with("SLURM_JWT=") ||
                          entry.starts_with("SLURM_CLUSTERS=");
    if (is_vital || std::ranges::none_of(call.hidden, hides)) environment.push_back(entry.c_str());
  }
  environment.push_back(nullptr);
  os::Spawn what{program, call.argv, environment.data(), {-1, out, err}};
  if (call.held >= 0) what.descriptors.push_back(call.held);
  return os::spawn(what);
}

}  // namespace

std::string Answer::complaint() const {
  std::vector<std::string> lines;
  for (std::string_view line : split(trim(err).empty() ? out : err, '\n')) {
    for (const std::string_view mark : {"error: ", "ERROR: ", "Batch job submission failed: "}) {
      if (const size_t at = line.find(mark); at != std::string_view::npos)
        line.remove_prefix(at + mark.size());
    }
    if (!trim(line).empty() && lines.size() < 4) lines.emplace_back(trim(line));
  }
  if (!lines.empty()) return join(lines, "; ");
  return exit_code ? fmt::format("exit code {}", *exit_code) : "no answer";
}

Answer make_call(const Call& call, const std::stop_token& stop) {
  Pipe out;
  Pipe err;
  const auto program = os::find_program(call.argv.front(), os::search_path(), ".");
  const pid_t pid = program ? start(call, *program, out.writer.get(), err.writer.get()) : -1;
  if (pid < 0) return {kNotFound, "", fmt::format("cannot run '{}'", call.argv.front())};
  out.writer = os::Fd();
  err.writer = os::Fd();

  Answer answer;
  const Instant limit = os::now() + call.patience;
  while ((out.reader || err.reader) && os::now() < limit) {
    if (stop.stop_requested()) return answer;
    os::Poller poller;
    for (const Pipe* pipe : {&out, &err}) {
      if (pipe->reader) poller.watch(pipe->reader.get());
    }
    poller.wake_at(os::now() + 50ms);
    poller.wait();
    out.read_into(answer.out, poller);
    err.read_into(answer.err, poller);
  }
  if (out.reader || err.reader) ::kill(-pid, SIGKILL);
  int status = 0;
  if (::waitpid(pid, &status, 0) == pid && WIFEXITED(status))
    answer.exit_code = WEXITSTATUS(status);
  return answer;
}

void Errand::begin(Work work) {
  done_ = os::Fd(::eventfd(0, EFD_CLOEXEC));
  if (!done_) os::throw_errno("call the cluster");
  thread_ = os::start_thread([this, work = std::move(work)](const std::stop_token& stop) {
    try {
      sequel_ = work(stop);
    } catch (...) {
      sequel_ = [error = std::current_exception()] { std::rethrow_exception(error); };
    }
    ::eventfd_write(done_.get(), 1);
  });
}

void Errand::abandon() { thread_ = std::jthread(); }

void Errand::prepare(os::Poller& poller) const {
  if (is_under_way()) poller.watch(done_.get());
}

void Errand::finish_if_done(const os::Poller& poller) {
  if (!is_under_way() || !poller.is_ready(done_.get())) return;
  thread_.join();
  std::exchange(sequel_, nullptr)();
}

}  // namespace muster

#include "formats/jube/python_process.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "base/errors.h"
#include "base/strings.h"
#include "os/call.h"
#include "os/events.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::jube {
namespace {

// Questions and answers end in a NUL. An answer starts with '=' or, after a failure, with '!'.
constexpr const char* kServer = R"(
import os, re
channel = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
names = {"os": os, "re": re}
question = b""
for piece in iter(lambda: os.read(channel, 65536), b""):
    question += piece
    if not question.endswith(b"\0"):
        continue
    try:
        answer = "=" + str(eval(question[:-1].decode(errors="surrogateescape").strip(), names))
    except BaseException as error:
        answer = "!%s: %s" % (type(error).__name__, error)
    question = b""
    with open(channel, "wb", closefd=False) as out:
        out.write(answer.replace("\0", "").encode(errors="surrogateescape") + b"\0")
)";

std::optional<std::string> find_python() {
  return os::find_program("python3", os::search_path(), ".");
}

class PythonProcess {
 public:
  PythonProcess() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      os::throw_errno("run python3");
    channel_ = os::Fd(ends[0]);
    pid_ = os::spawn({.program = find_python().value_or("python3"),
                      .argv = {"python3", "-c", kServer},
                      .descriptors = {os::Fd(ends[1]).get(), -1, -1}});
    if (pid_ < 0) os::throw_errno("run python3");
  }
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;
  ~PythonProcess() {
    ::kill(-pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  // Nothing if python3 has died, or takes too long.
  std::optional<std::string> ask(const std::string& question) const {
    for (std::string_view rest(question.c_str(), question.size() + 1); !rest.empty();) {
      const ssize_t sent = ::send(channel_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0) return std::nullopt;
      rest.remove_prefix(sent);
    }
    std::string answer;
    std::array<char, 16384> buffer{};
    const Instant limit = os::now() + os::call_limit(os::kScriptLimit);
    while (!answer.ends_with('\0')) {
      os::Poller poller;
      poller.watch(channel_.get());
      poller.wake_at(limit);
      poller.wait();
      if (os::now() >= limit) return std::nullopt;
      if (!poller.is_ready(channel_.get())) continue;
      const ssize_t count = ::read(channel_.get(), buffer.data(), buffer.size());
      if (count <= 0) return std::nullopt;
      answer.append(buffer.data(), count);
    }
    answer.pop_back();
    return answer;
  }

 private:
  os::Fd channel_;
  pid_t pid_ = -1;
};

std::optional<PythonProcess> process;

}  // namespace

bool has_python() {
  static const bool is_there = find_python().has_value();
  return is_there;
}

std::string ask_python(const std::string& expression) {
  if (!process) process.emplace();
  const auto answer = process->ask(replace_all(expression, std::string_view("\0", 1), ""));
  if (!answer) {
    process.reset();
    throw Error("python3 ended without an answer, or gave none in time");
  }
  if (!answer->starts_with('=')) throw Error(answer->substr(1));
  return answer->substr(1);
}

void end_python() { process.reset(); }

}  // namespace muster::jube

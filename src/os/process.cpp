#include "os/process.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bitset>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/overlay.h"

namespace muster::os {
namespace {

std::optional<rlimit> inherited_file_limit;
std::optional<std::bitset<NSIG>> fixed_signals;

std::bitset<NSIG> signals_to_reset() {
  if (fixed_signals) return *fixed_signals;
  std::bitset<NSIG> signals;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    signals[signal] = ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL;
  }
  return signals;
}

struct Child {
  const Spawn& what;
  char** argv;
  std::bitset<NSIG> signals;
  volatile int error = 0;
};

bool place_descriptors(const std::vector<int>& descriptors) {
  for (int place = 0; place < std::ssize(descriptors); ++place) {
    const int fd =
        descriptors[place] < 0 ? ::open("/dev/null", O_RDWR | O_CLOEXEC) : descriptors[place];
    if (fd < 0 || (fd == place ? ::fcntl(fd, F_SETFD, 0) : ::dup2(fd, place)) < 0) return false;
  }
  return true;
}

// Runs in the child, which shares its parent's memory and so may make only system calls.
[[noreturn]] void exec_in_child(Child& child) {
  const Spawn& what = child.what;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (child.signals[signal]) ::signal(signal, SIG_DFL);
  }
  if ((what.own_session ? ::setsid() : ::setpgid(0, 0)) >= 0 &&
      place_descriptors(what.descriptors) && (what.overlay == nullptr || what.overlay->enter())) {
    if (inherited_file_limit) ::setrlimit(RLIMIT_NOFILE, &*inherited_file_limit);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::execve(what.program.c_str(), child.argv,
             what.environment != nullptr ? const_cast<char**>(what.environment) : environ);
  }
  child.error = errno;
  ::_exit(127);
}

[[gnu::noinline]] pid_t start_child(Child& child) {
  const pid_t pid = ::vfork();
  if (pid == 0) exec_in_child(child);
  return pid;
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::string search_path() { return variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin"); }

std::string user_name() {
  const passwd* entry = ::getpwuid(::geteuid());
  return entry != nullptr ? entry->pw_name : "user " + std::to_string(::geteuid());
}

uint64_t random_number() {
  static std::random_device device;
  return static_cast<uint64_t>(device()) << 32 | device();
}

std::vector<std::string> environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

// Not posix_spawn(), which maps a stack and resets all 64 signals for each child: that is a
// twentieth of what a small task costs.
pid_t spawn(const Spawn& what) {
  std::vector<char*> argv;
  argv.reserve(what.argv.size() + 1);
  for (const std::string& argument : what.argv) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  Child child{what, argv.data(), signals_to_reset()};

  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = start_child(child);
  const int error = pid < 0 ? errno : child.error;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid > 0 && error != 0) ::waitpid(pid, nullptr, 0);
  errno = error;
  return error == 0 ? pid : -1;
}

void promise_fixed_handlers(bool holds) {
  fixed_signals.reset();
  if (holds) fixed_signals = signals_to_reset();
}

void raise_file_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  inherited_file_limit = limit;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void ensure_standard_descriptors() {
  for (int fd = 0; fd <= 2; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

void close_descriptors_from(int first) {
  constexpr long kCloseRange = 436;  // Since Linux 5.9, which older headers do not know of.
  if (::syscall(kCloseRange, first, ~0U, 0) == 0) return;
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int64_t fd = parse_integer(name).value_or(-1);
    if (fd >= first) ::close(static_cast<int>(fd));
  }
}

}  // namespace muster::os

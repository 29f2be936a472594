#include "os/process.h"

#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <random>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::os {
namespace {

std::optional<rlimit> inherited_file_limit;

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

pid_t spawn(const Spawn& what) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int place = 0; place < std::ssize(what.descriptors); ++place) {
    if (what.descriptors[place] < 0) {
      ::posix_spawn_file_actions_addopen(&actions, place, "/dev/null", O_RDWR, 0);
    } else if (what.descriptors[place] != place) {
      ::posix_spawn_file_actions_adddup2(&actions, what.descriptors[place], place);
    }
  }

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  const int group = what.own_session ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP;
  ::posix_spawnattr_setflags(
      &attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group));

  std::vector<char*> argv;
  argv.reserve(what.argv.size() + 1);
  for (const std::string& argument : what.argv) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  pid_t pid = -1;
  const int error =
      ::posix_spawn(&pid, what.program.c_str(), &actions, &attributes, argv.data(),
                    what.environment != nullptr ? const_cast<char**>(what.environment) : environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0 && inherited_file_limit) {
    ::prlimit(pid, RLIMIT_NOFILE, &*inherited_file_limit, nullptr);
  }
  errno = error;
  return error == 0 ? pid : -1;
}

std::optional<std::string> output_of(const std::vector<std::string>& argv) {
  const auto program = find_program(argv.front(), search_path(), ".");
  std::array<int, 2> ends{};
  if (!program || ::pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  const Fd reader(ends[0]);
  const pid_t pid =
      spawn({.program = *program, .argv = argv, .descriptors = {-1, Fd(ends[1]).get(), -1}});
  if (pid < 0) return std::nullopt;

  std::string output;
  std::array<char, 16384> buffer{};
  for (ssize_t count = 0; (count = ::read(reader.get(), buffer.data(), buffer.size())) > 0;) {
    output.append(buffer.data(), count);
  }
  int status = 0;
  if (::waitpid(pid, &status, 0) != pid || status != 0) return std::nullopt;
  return output;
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
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int64_t fd = parse_integer(name).value_or(-1);
    if (fd >= first) ::close(static_cast<int>(fd));
  }
}

}  // namespace muster::os

#include "engine/profiler.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "os/events.h"
#include "os/process_table.h"
#include "probe/gpu/monitor.h"
#include "probe/usage/sampler.h"
#include "probe/usage/totals.h"

namespace muster {
namespace {

constexpr size_t kMostRows = 100'000;

std::vector<std::string> visible_cards(const PoolChoice& wishes) {
  std::vector<std::string> ids;
  const GpuMonitor monitor(wishes);
  for (const PoolCard& card : monitor.pool().cards) ids.push_back(card.id);
  return ids;
}

// Gives the signals that are now blocked, and leaves the earlier mask in `before`.
sigset_t block_signals(sigset_t& before) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM}) {
    ::sigaddset(&signals, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, &before);
  return signals;
}

// Signal 0 if the time has come first.
siginfo_t wait_for_signal(const sigset_t& signals, Instant until) {
  const int64_t microseconds = std::max(until - os::now(), Duration()).count();
  const timespec timeout{.tv_sec = microseconds / 1'000'000,
                         .tv_nsec = microseconds % 1'000'000 * 1000};
  siginfo_t info{};
  return ::sigtimedwait(&signals, &info, &timeout) > 0 ? info : siginfo_t{};
}

// What a terminal sends reaches the command by itself, but a hang-up only the session's leader.
bool is_for_command(const siginfo_t& signal) {
  if (signal.si_signo == 0 || signal.si_signo == SIGCHLD) return false;
  return signal.si_code != SI_KERNEL || (signal.si_signo == SIGHUP && ::getsid(0) == ::getpid());
}

// Gives -1 and sets errno if the command cannot be run. The child stays in our process group, and
// so in the terminal's foreground.
pid_t start(std::vector<std::string> words, const sigset_t& mask) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) os::throw_errno("start the command");
  const os::Fd failures(ends[0]);
  const pid_t pid = ::fork();
  if (pid == 0) {
    std::signal(SIGXFSZ, SIG_DFL);
    ::sigprocmask(SIG_SETMASK, &mask, nullptr);
    ::execvp(argv[0], argv.data());
    const int error = errno;
    ::_exit(::write(ends[1], &error, sizeof(error)) < 0 ? 2 : 1);
  }
  ::close(ends[1]);
  if (pid < 0) os::throw_errno("start the command");
  int error = 0;
  if (::read(failures.get(), &error, sizeof(error)) <= 0) return pid;
  errno = error;
  return -1;
}

void sample_if_due(Sampler& sampler, Instant& next, Duration interval) {
  if (os::now() < next) return;
  sampler.sample();
  next = std::max(next + interval, os::now() + interval / 2);
}

Profile conclude(Sampler& sampler, const os::Accounts& accounts, Instant began, int exit_code) {
  Profile profile{exit_code, to_seconds(os::now() - began), usage_from(accounts)};
  profile.usage.set(Usage::kMeanCpus,
                    to_seconds(accounts.user + accounts.system) / profile.seconds);
  profile.unused_cards = sampler.drop_unused_cards();
  sampler.add_to(profile.usage, profile.seconds);
  profile.trace = sampler.log().trace();
  profile.context = sampler.log().context();
  profile.csv = sampler.log().csv();
  return profile;
}

}  // namespace

Profile profile_command(const std::vector<std::string>& argv, const Sampling& sampling) {
  const Duration interval = sampling.interval;
  sigset_t before;
  const sigset_t signals = block_signals(before);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);  // So that what the command detaches is measured too.
  Sampler sampler(
      {::getpid(), os::now(), visible_cards(pool_choice_here(std::nullopt)), false, kMostRows});
  const Instant began = os::now();
  const pid_t command = start(argv, before);
  if (command < 0) {
    const int error = errno;
    os::write_all(STDERR_FILENO,
                  fmt::format("muster: cannot run '{}': {}\n", argv[0], std::strerror(error)));
    return {.exit_code = error == ENOENT ? 127 : 126};
  }

  if (sampling.mirror) sampler.log().mirror_to(*sampling.mirror);
  os::Accounts accounts;
  for (Instant next = began + interval;; sample_if_due(sampler, next, interval)) {
    const siginfo_t signal = wait_for_signal(signals, next);
    if (is_for_command(signal)) ::kill(command, signal.si_signo);
    int status = 0;
    rusage usage{};
    for (pid_t pid = 0; (pid = ::wait4(-1, &status, WNOHANG, &usage)) > 0;) {
      accounts.add(usage);
      if (pid != command) continue;
      return conclude(sampler, accounts, began,
                      WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
    }
  }
}

Profile profile_process(pid_t pid, const Sampling& sampling) {
  const Duration interval = sampling.interval;
  const auto process = os::find_process(pid);
  if (!process) throw UsageError(fmt::format("there is no process {}", pid), "'ps' shows the pids");
  sigset_t before;
  const sigset_t signals = block_signals(before);
  const Instant began = os::now();
  Sampler sampler({pid, began, visible_cards({}), false, kMostRows});
  if (sampling.mirror) sampler.log().mirror_to(*sampling.mirror);
  for (Instant next = began + interval;
       wait_for_signal(signals, next).si_signo == 0 && os::is_alive(*process);) {
    sample_if_due(sampler, next, interval);
  }
  const TreeCounters& counters = sampler.counters();
  const auto duration = [](double seconds) { return Duration(std::llround(seconds * 1e6)); };
  return conclude(sampler,
                  {.user = duration(counters.user_seconds),
                   .system = duration(counters.system_seconds),
                   .read = {std::llround(counters.read_bytes)},
                   .written = {std::llround(counters.written_bytes)}},
                  began, 0);
}

}  // namespace muster

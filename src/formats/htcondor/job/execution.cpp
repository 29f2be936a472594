#include "formats/htcondor/job/execution.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <thread>

#include <fmt/core.h>

#include "os/accounts.h"
#include "os/path.h"
#include "os/process.h"
#include "os/process_table.h"

namespace muster::htcondor {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInterval = 250ms;
constexpr Duration kLeftoverDelay = 100ms;  // For `> >(tee log)` and the like.
constexpr int64_t kDefaultVacateSeconds = 10;

pid_t start(const Program& program, Streams& streams) {
  std::vector<const char*> environment;
  environment.reserve(program.environment.size() + 1);
  for (const std::string& entry : program.environment) environment.push_back(entry.c_str());
  environment.push_back(nullptr);
  const pid_t pid =
      os::spawn({program.path, program.argv, environment.data(), streams.descriptors()});
  if (pid >= 0) return pid;

  const int error = errno;
  std::string why = std::strerror(error);
  if (error == ENOEXEC) why = "a script must start with a line such as '#!/bin/bash'";
  if (error == ENOENT && os::exists(program.path))
    why = "the interpreter on its '#!' line is missing, or that line ends in a carriage return";
  throw Hold(Hold::Code::kCannotExecute,
             fmt::format("cannot run '{}': {}", os::name_of(program.path), why), error);
}

void measure(pid_t first, Policy& policy) {
  Bytes total;
  Duration user{};
  Duration system{};
  for (const os::Process& process : os::with_descendants(os::all_processes(), {{first}})) {
    const os::ProcessStat stat = os::stat_of(process.pid).value_or(os::ProcessStat());
    total += stat.resident;
    user += stat.user + stat.children_user;
    system += stat.system + stat.children_system;
  }
  policy.uses_memory(total);
  policy.uses_cpu(user, system);
}

std::optional<Termination> reap(pid_t pid, Policy& policy) {
  int status = 0;
  rusage usage{};
  if (::wait4(pid, &status, WNOHANG, &usage) != pid) return std::nullopt;
  os::Accounts accounts;
  accounts.add(usage);
  policy.uses_memory(accounts.largest_resident);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return Termination{signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, accounts.user,
                     accounts.system};
}

void await_leftovers(pid_t group) {
  for (const Instant limit = os::now() + kLeftoverDelay;
       ::kill(-group, 0) == 0 && os::now() < limit;) {
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace

int kill_signal_of(const Policy& policy) {
  return os::parse_signal(policy.text("KillSig")).value_or(SIGTERM);
}

Execution execute(const Program& program, Streams& streams, Policy& policy, os::Signals& signals) {
  for (const int signal : signals.take()) {
    if (signal != SIGCHLD) return {.evicted_by = signal};  // Sent while files were copied.
  }
  const pid_t pid = start(program, streams);
  const bool is_periodic = policy.is_periodic();
  const bool measures = is_periodic && policy.asks_for_usage();
  Execution execution;
  std::optional<Instant> kill_at;
  for (;;) {
    os::Poller poller;
    poller.watch(signals.fd());
    if (is_periodic || streams.has_copies()) poller.wake_at(os::now() + kInterval);
    poller.wait();
    streams.catch_up();

    for (const int signal : signals.take()) {
      if (signal == SIGCHLD || execution.evicted_by != 0) continue;
      execution.evicted_by = signal;
      // A supervisor sends SIGTERM to every process, and the job must not get it a second time.
      const bool has_had_it = signal == SIGTERM && kill_signal_of(policy) == SIGTERM &&
                              !policy.integer("JobMaxVacateTime");
      if (!has_had_it) ::kill(pid, kill_signal_of(policy));
    }
    if (const auto termination = reap(pid, policy)) {
      execution.termination = *termination;
      break;
    }
    if (kill_at && os::now() >= *kill_at) ::kill(-pid, SIGKILL);
    if (!is_periodic || kill_at || execution.evicted_by != 0) continue;
    if (measures) measure(pid, policy);
    const int64_t now = std::time(nullptr);
    policy.still_runs(now);
    if ((execution.action = policy.periodic_action(now))) {
      ::kill(pid, kill_signal_of(policy));
      kill_at = os::now() + std::chrono::seconds(
                                policy.integer("JobMaxVacateTime").value_or(kDefaultVacateSeconds));
    }
  }
  await_leftovers(pid);
  if (execution.evicted_by == 0) ::kill(-pid, SIGKILL);
  streams.catch_up();
  return execution;
}

}  // namespace muster::htcondor

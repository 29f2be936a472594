#include "worker/supervisor/process_tree.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/call.h"
#include "os/events.h"
#include "os/file.h"
#include "os/process_table.h"
#include "probe/usage/totals.h"
#include "worker/supervisor/verdict.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kAskInterval = 200ms;
constexpr Duration kKillInterval = 20ms;
// To take down a container whose processes have been killed, before the runtime is killed too.
constexpr Duration kTimeForRuntime = 2s;
// For processes that are stuck in a driver, or belong to another user.
constexpr Duration kGiveUpAfter = 60s;

Duration cpu_time_of_descendants() {
  Duration total{};
  for (const os::Process& process : os::own_descendants()) {
    if (const auto stat = os::stat_of(process.pid))
      total += stat->user + stat->system + stat->children_user + stat->children_system;
  }
  return total;
}

void signal_each(const std::vector<os::Process>& processes, std::initializer_list<int> signals) {
  for (const os::Process& process : processes) {
    for (const int signal : signals) os::send_signal(process, signal);
  }
}

// The processes that get the signal to save. It would kill the shell around them, and their
// workers, which inherit the handler, must not all save. `tree` has parents before their children.
std::vector<os::Process> topmost_handlers(const std::vector<os::Process>& tree, int signal,
                                          bool trusts_shells) {
  std::vector<os::Process> handlers;
  std::set<pid_t> covered;
  for (const os::Process& process : tree) {
    if (covered.contains(process.parent)) {
      covered.insert(process.pid);
    } else if (const os::SignalHandling handling = os::handling_of(process, signal);
               handling == os::SignalHandling::kAsked ||
               (trusts_shells && handling == os::SignalHandling::kPerhapsUnasked)) {
      covered.insert(process.pid);
      handlers.push_back(process);
    }
  }
  return handlers;
}

std::string describe_exit(int status) {
  if (WIFSIGNALED(status)) {
    const int signal = WTERMSIG(status);
    return fmt::format("killed by {} (signal {}){}", os::signal_name(signal), signal,
                       signal == SIGKILL ? ", perhaps for lack of memory" : "");
  }
  const int code = WEXITSTATUS(status);
  if (code == 0) return "";
  const std::string signal = code > 128 ? os::signal_name(code - 128) : "";
  return fmt::format("exit code {}{}", code,
                     signal.starts_with("SIG") ? ", as after " + signal : "");
}

}  // namespace

ProcessTree::ProcessTree(const Order& order, const std::string& token, pid_t first)
    : first_(first),
      time_limit_(order.time_limit),
      stall_limit_(order.stall_limit),
      grace_(order.grace),
      saves_(order.saves),
      relay_(order.relay) {
  if (!order.command.starter.empty()) starter_dir_ = order.dir;
  if (!order.command.container.image.empty()) container_.emplace(order.dir, token);
  if (!time_limit_) return;
  time_up_at_ = os::now() + *time_limit_;
  if (saves_) ask_at_ = *time_up_at_ - std::min(saves_->grace, *time_limit_ / 2);
}

void ProcessTree::stop(Ending why, bool hurry) {
  reap();  // A task that has just ended keeps its own result.
  if (!status_ && !stopped_for_) stopped_for_ = why;
  time_up_at_.reset();
  ask_at_.reset();
  if (hurry) {
    term_at_.reset();
    kill_at_ = os::now();
  } else if (!kill_at_) {
    const bool may_save = why == Ending::kCancelled || why == Ending::kLost;
    if (may_save && (!status_ || has_lost_its_shell())) ask_to_save();
    term_at_ = may_save ? saved_by_.value_or(os::now()) : os::now();
  }
}

void ProcessTree::stop_for_stall() {
  reap();
  if (!status_ && !stopped_for_) stop(Ending::kStalled);
}

void ProcessTree::ask_to_save() {
  if (!saves_ || saved_by_) return;
  const std::vector<os::Process> tree =
      container_ && starter_dir_.empty() ? container_->task_processes() : os::own_descendants();
  std::vector<os::Process> listeners = topmost_handlers(tree, saves_->signal, false);
  if (listeners.empty()) listeners = topmost_handlers(tree, saves_->signal, true);
  for (const os::Process& process : listeners) {
    if (send_request(process, saves_->signal)) saved_by_ = os::now() + saves_->grace;
  }
}

bool ProcessTree::send_request(const os::Process& listener, int signal) const {
  if (relay_.launcher.empty() ||
      os::stat_of(listener.pid).value_or(os::ProcessStat()).name != relay_.launcher) {
    os::send_signal(listener, signal);
    return true;
  }
  std::vector<std::string> argv = relay_.argv;
  argv.insert(argv.end(), {os::signal_name(signal), std::to_string(listener.pid)});
  return os::call({.argv = std::move(argv)}).is_ok();
}

void ProcessTree::signal_first(int signal) const {
  if (!status_) ::kill(first_, signal);  // Until it is reaped, no other process has its pid.
}

void ProcessTree::extend_time(Duration more) {
  for (std::optional<Instant>* deadline : {&ask_at_, &time_up_at_}) {
    if (*deadline) **deadline += more;
  }
}

bool ProcessTree::advance() {
  if (!reap()) return true;
  if (status_ && !stopped_for_ && !starter_dir_.empty() &&
      take_request_to_spare_leftovers(starter_dir_)) {
    has_survivors_ = true;
    return true;
  }
  look_into_container();
  if (time_up_at_ && os::now() >= *time_up_at_) stop(Ending::kTimedOut);

  const Instant now = os::now();
  if (status_) {
    ask_at_.reset();
    const bool awaits_save = has_lost_its_shell() && saved_by_ && term_at_;
    // Leftover processes, such as the compressor behind `> >(gzip > out)`, get time to finish.
    if (!kill_at_ && !awaits_save)
      term_at_ =
          std::min(term_at_.value_or(Instant::max()), now + (stopped_for_ ? Duration() : grace_));
  }
  if (ask_at_ && now >= *ask_at_) {
    ask_to_save();
    // A task that is starting up has no handler yet, so it is asked again.
    ask_at_ = saved_by_ ? std::nullopt : std::optional(now + kAskInterval);
  }
  if (term_at_ && now >= *term_at_) {
    if (status_ && !stopped_for_) note_leftovers();
    signal_each(processes_to_end(), {SIGTERM, SIGCONT});
    term_at_.reset();
    kill_at_ = now + grace_;
  }
  if (kill_at_ && now >= *kill_at_) {
    // KILL is repeated, since a process may fork between being seen and being killed.
    signal_each(container_ && !first_kill_ ? processes_to_end() : os::own_descendants(), {SIGKILL});
    first_kill_ = first_kill_.value_or(now);
    kill_at_ = now + (container_ && now == *first_kill_
                          ? kTimeForRuntime
                          : std::max(kKillInterval, (now - *first_kill_) / 10));
    has_survivors_ = status_ && now - *first_kill_ > kGiveUpAfter;
  }
  return has_survivors_;
}

// A shell in a container reports a signal as an exit code.
void ProcessTree::look_into_container() {
  const auto code = container_ && !status_ ? container_->look() : std::nullopt;
  if (!code) return;
  status_ = *code == 128 + SIGTERM ? W_EXITCODE(0, SIGTERM) : W_EXITCODE(*code, 0);
  ended_at_ = os::wall_clock();
}

// A container's runtime ends by itself after the task. It is signalled only where the task is not
// seen.
std::vector<os::Process> ProcessTree::processes_to_end() const {
  std::vector<os::Process> own =
      container_ ? container_->task_processes() : std::vector<os::Process>();
  if (own.empty()) return os::own_descendants();
  const auto starter = starter_dir_.empty() || status_ ? std::nullopt : os::find_process(first_);
  if (starter) own.insert(own.begin(), *starter);
  return own;
}

void ProcessTree::note_leftovers() {
  std::set<std::string> names;
  for (const os::Process& process :
       container_ ? container_->task_processes() : os::own_descendants()) {
    const auto name = os::read_file(fmt::format("/proc/{}/comm", process.pid));
    if (name) names.emplace(trim(*name));
  }
  leftovers_ = some_of({names.begin(), names.end()});
}

std::optional<Instant> ProcessTree::next_deadline() const {
  if (!container_ || status_) return next_signal();
  return std::min(next_signal().value_or(Instant::max()), container_->next_look());
}

std::optional<Instant> ProcessTree::next_signal() const {
  if (term_at_) return std::min(*term_at_, time_up_at_.value_or(Instant::max()));
  if (kill_at_) return kill_at_;
  return ask_at_ ? std::min(ask_at_, time_up_at_) : time_up_at_;
}

// A TERM to all processes kills a shell at once, while the program that it ran may live to save.
bool ProcessTree::has_lost_its_shell() const {
  return status_ && WIFSIGNALED(*status_) && WTERMSIG(*status_) == SIGTERM;
}

bool ProcessTree::reap() {
  for (;;) {
    int status = 0;
    rusage usage{};
    const pid_t pid = ::wait4(-1, &status, WNOHANG | __WALL, &usage);
    if (pid == 0 && status_ && !cpu_time_at_end_)
      cpu_time_at_end_ = accounts_.user + accounts_.system + cpu_time_of_descendants();
    if (pid <= 0) return pid == 0;
    accounts_.add(usage);
    const bool has_saved = saves_ && WIFEXITED(status) && WEXITSTATUS(status) == saves_->exit_code;
    if ((pid == first_ && !status_) || (has_saved && has_lost_its_shell())) {
      status_ = status;
      ended_at_ = os::wall_clock();
      cpu_time_at_end_.reset();
    }
  }
}

Outcome ProcessTree::outcome() const {
  const int status = status_.value_or(0);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  Outcome outcome{.ending = stopped_for_.value_or(Ending::kExited),
                  .at = ended_at_,
                  .exit_code = signal != 0 ? 128 + signal : WEXITSTATUS(status),
                  .signal = signal,
                  .cpu_time = cpu_time_at_end_.value_or(accounts_.user + accounts_.system),
                  .peak_memory = accounts_.largest_resident,
                  .usage = usage_from(accounts_)};
  const bool may_go_on = outcome.ending == Ending::kExited || outcome.ending == Ending::kTimedOut;
  if (may_go_on && saves_ && outcome.exit_code == saves_->exit_code) {
    outcome.ending = Ending::kSaved;
    outcome.reason =
        fmt::format("it has saved, and asks to go on (exit code {})", saves_->exit_code);
  } else if (outcome.ending == Ending::kStopped) {
    outcome.reason = "stopped early by its 'stop' rule";
  } else if (outcome.ending == Ending::kTimedOut) {
    outcome.reason = fmt::format("timed out: its time limit is {}",
                                 format_duration(time_limit_.value_or(Duration())));
  } else if (outcome.ending == Ending::kStalled) {
    outcome.reason = fmt::format("stalled: it wrote nothing and used no CPU or GPU for {}",
                                 format_duration(stall_limit_.value_or(Duration())));
  } else if (outcome.ending == Ending::kCancelled) {
    outcome.reason = "cancelled while it ran";
  } else {
    outcome.reason = describe_exit(status);
    if (!leftovers_.empty()) {
      outcome.reason +=
          fmt::format("{}what it left running had to be ended, and may not have finished: {}",
                      outcome.reason.empty() ? "" : "; ", leftovers_);
    }
  }
  return outcome;
}

}  // namespace muster

#include "probe/log_finder/task_processes.h"

#include <unistd.h>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/token.h"

namespace muster::logs {

void TaskProcesses::begin(pid_t first, std::string token) {
  token_ = std::move(token);
  running_ = {first};
  ended_.clear();
}

void TaskProcesses::refresh() {
  constexpr size_t kMostEnded = 10'000;
  std::set<pid_t> running;
  std::set<pid_t> others;
  for (const std::string& name : os::list_folder("/proc")) {
    const auto pid = static_cast<pid_t>(parse_integer(name).value_or(0));
    if (pid > 0) (!others_.contains(pid) && is_ours(pid) ? running : others).insert(pid);
  }
  for (const pid_t pid : running_) {
    if (!running.contains(pid) && ended_.size() < kMostEnded) ended_.insert(pid);
  }
  running_ = std::move(running);
  others_ = std::move(others);
}

// What a cluster's daemon starts for the task is no descendant, but has its token.
bool TaskProcesses::is_ours(pid_t pid) {
  if (running_.contains(pid)) return true;
  if (began_ == 0) began_ = os::find_process(::getpid()).value_or(os::Process()).started;
  const std::optional<os::ProcessStat> stat = os::stat_of(pid);
  if (!stat || pid == ::getpid() || stat->process.started < began_) return false;
  const pid_t parent = stat->process.parent;
  return parent == ::getpid() || os::carries_token(pid, token_) ||
         (!others_.contains(parent) && is_ours(parent));
}

Whose TaskProcesses::whose(pid_t pid) {
  if (is_ours(pid)) {
    running_.insert(pid);
    return Whose::kOurs;
  }
  if (!os::stat_of(pid)) return ended_.contains(pid) ? Whose::kOurs : Whose::kUnknown;
  const auto space = os::link_target(fmt::format("/proc/{}/ns/pid", pid));
  return space && space == os::link_target("/proc/self/ns/pid") ? Whose::kOthers : Whose::kUnknown;
}

}  // namespace muster::logs

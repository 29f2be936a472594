#include "worker/container/container_watch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>
#include <tuple>

#include <fmt/core.h>

#include "os/file.h"
#include "os/token.h"
#include "worker/container/keeper.h"
#include "worker/container/term_shield.h"

namespace muster {
namespace {

constexpr int kMostSearches = 3000;  // A container that has not shown by then runs elsewhere.

// Nothing for a process that may not be inspected.
std::optional<bool> has_other_root(pid_t pid) {
  const auto identify = [](const std::string& path) {
    struct statx status {};
    ::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_INO, &status);
    return std::tuple(status.stx_dev_major, status.stx_dev_minor, status.stx_ino);
  };
  const std::string root = fmt::format("/proc/{}/root", pid);
  // FUSE refuses outsiders a look at its root, which then differs from ours by its zeros.
  const bool differs = identify(root) != identify("/");
  return os::link_target(root) ? std::optional(differs) : std::nullopt;
}

// The line lists a process's pid in each namespace, the innermost last.
bool is_init(const os::Process& process) {
  const std::string status =
      os::read_file(fmt::format("/proc/{}/status", process.pid)).value_or("");
  const size_t line = status.find("\nNSpid:");
  return line != std::string::npos &&
         status.substr(line, status.find('\n', line + 1) - line).ends_with("\t1");
}

void shield_daemons() {
  for (const os::Process& process : os::own_descendants()) {
    const std::string name = os::stat_of(process.pid).value_or(os::ProcessStat()).name;
    if (name.starts_with("squashfuse") || name == "fuse-overlayfs" || name == "fuse2fs")
      shield_from_term(process);
  }
}

std::vector<os::Process> parents_first(const std::vector<os::Process>& processes) {
  std::set<pid_t> pids;
  for (const os::Process& process : processes) pids.insert(process.pid);
  std::vector<os::Process> roots = processes;
  std::erase_if(roots, [&](const os::Process& process) { return pids.contains(process.parent); });
  return os::with_descendants(processes, std::move(roots));
}

}  // namespace

std::vector<os::Process> ContainerWatch::task_processes() const {
  std::set<pid_t> inside;
  std::vector<os::Process> own;
  for (const os::Process& process : parents_first(os::find_by_token(token_))) {
    const bool has_parent_inside = inside.contains(process.parent);
    if (!has_parent_inside && !has_other_root(process.pid).value_or(false)) continue;
    inside.insert(process.pid);
    // The runtime enters the container in a copy of itself, which then becomes the command.
    const auto stat = os::stat_of(process.pid);
    const bool is_entering =
        stat && stat->is_fork && !has_parent_inside && process.parent != ::getpid();
    if (!is_entering && !is_init(process) && !is_keeper(process)) own.push_back(process);
  }
  return own;
}

std::optional<int> ContainerWatch::look() {
  std::optional<int> exit_code;
  looks_.run_if_due([&] {
    if (!has_started_ && ++searches_ <= kMostSearches) {
      has_started_ = !task_processes().empty();
      if (has_started_) shield_daemons();
    }
    exit_code = read_keepers_note(dir_);
  });
  return exit_code;
}

}  // namespace muster

#include "exec/orphans.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/events.h"
#include "os/file.h"
#include "os/process.h"
#include "os/process_table.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGrace = 2s;
constexpr Duration kInterval = 25ms;

// Huge, so that it would limit nothing even if it were enforced.
rlim_t mark_of(std::string_view token) { return digest(token) >> 3 | rlim_t{1} << 61; }

bool carries(const os::Process& process, std::string_view token) {
  rlimit limit{};
  if (::prlimit(process.pid, RLIMIT_LOCKS, nullptr, &limit) == 0 &&
      limit.rlim_cur == mark_of(token)) {
    return true;
  }
  const std::string environment =
      '\0' + os::read_file(fmt::format("/proc/{}/environ", process.pid)).value_or("");
  return environment.find(fmt::format("{0}{1}{2}{0}", '\0', kTokenPrefix, token)) !=
         std::string::npos;
}

std::vector<os::Process> find_orphans(std::string_view token) {
  const std::vector<os::Process> all = os::all_processes();
  std::vector<os::Process> marked;
  for (const os::Process& process : all) {
    if (carries(process, token)) marked.push_back(process);
  }
  std::vector<os::Process> orphans = os::with_descendants(all, std::move(marked));
  std::erase_if(orphans, [](const os::Process& process) { return process.pid == ::getpid(); });
  return orphans;
}

}  // namespace

std::string new_token() { return fmt::format("{:016x}", os::random_number()); }

void mark_descendants(std::string_view token) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_LOCKS, &limit) != 0) return;
  limit.rlim_cur = mark_of(token);
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

bool OrphanSweep::advance() {
  const Instant now = os::now();
  if (now < next_look_) return false;
  std::vector<os::Process> orphans = find_orphans(token_);
  // One look can miss a process that forks and exits while the table is being read.
  if (orphans.empty()) orphans = find_orphans(token_);
  if (orphans.empty()) return true;

  for (const os::Process& orphan : orphans) {
    if (!kill_at_) {
      os::send_signal(orphan, SIGTERM);
      os::send_signal(orphan, SIGCONT);
    } else if (now >= *kill_at_) {
      os::send_signal(orphan, SIGKILL);
    }
  }
  kill_at_ = kill_at_.value_or(now + kGrace);
  next_look_ = os::now() + std::max(kInterval, 4 * (os::now() - now));
  return false;
}

}  // namespace muster

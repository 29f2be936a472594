#include "worker/supervisor/orphans.h"

#include <csignal>

#include "os/events.h"
#include "os/token.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGrace = 2s;

}  // namespace

bool OrphanSweep::advance() {
  const Instant now = os::now();
  if (!looks_.is_due()) return false;
  std::vector<os::Process> orphans = os::find_by_token(token_);
  // One look can miss a process that forks and exits while the table is being read.
  if (orphans.empty()) orphans = os::find_by_token(token_);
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
  looks_.spent(os::now() - now);
  return false;
}

}  // namespace muster

#include "worker/supervisor/quiet_watch.h"

#include <algorithm>

#include "base/digest.h"
#include "os/file.h"
#include "os/glob.h"
#include "os/path.h"
#include "probe/quiet_mark.h"

namespace muster {
namespace {

constexpr Duration kQuietShownAfter = std::chrono::minutes(1);
constexpr Duration kMostMarkError = std::chrono::seconds(5);

// Muster's trace and W&B's records of the system grow while a task hangs.
bool grows_by_itself(std::string_view path) {
  return path.starts_with(".usage.") || path.starts_with("wandb/") ||
         path.find("/wandb/") != std::string_view::npos;
}

}  // namespace

QuietWatch::QuietWatch(const Order& order)
    : order_(order),
      shown_after_(std::min(kQuietShownAfter, order.stall_limit.value_or(Duration::max()) / 2)),
      clock_(shown_after_),
      looks_(100, shown_after_ / 10) {}

QuietWatch::~QuietWatch() {
  if (marked_) remove_quiet_mark(order_.dir);
}

void QuietWatch::add(const Activity& activity, Duration planned) {
  clock_.add(activity, planned);
  const Duration quiet = clock_.quiet_time();
  const bool would_act = has_stalled() || (!marked_ && quiet >= shown_after_);
  if (would_act || (quiet > Duration() && looks_.is_due())) looks_.run([&] { look_at_files(); });
  update_mark();
}

bool QuietWatch::has_stalled() const {
  return order_.stall_limit && clock_.quiet_time() >= *order_.stall_limit;
}

// The kernel's counters miss what other hosts and a container's daemon write, and the shortest
// writes.
void QuietWatch::look_at_files() {
  Digester digester;
  for (const std::string& name : os::files_under(order_.dir)) {
    const auto status =
        grows_by_itself(name) ? std::nullopt : os::status_of(os::join_path(order_.dir, name));
    if (status) digester.add(name).add(status->size).add(status->modified_ns);
  }
  if (std::exchange(files_, digester.value()) != digester.value()) clock_.note_work();
}

void QuietWatch::update_mark() {
  if (clock_.quiet_time() < shown_after_) {
    if (std::exchange(marked_, std::nullopt)) remove_quiet_mark(order_.dir);
    return;
  }
  // Time in which the task was suspended does not count, and moves the start.
  const Timestamp since = os::wall_clock() - clock_.quiet_time();
  if (marked_ && std::chrono::abs(since - *marked_) < kMostMarkError) return;
  marked_ = since;
  write_quiet_mark(order_.dir, order_.start.serial, since);
}

}  // namespace muster

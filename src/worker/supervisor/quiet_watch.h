// Notices that a running attempt has gone quiet, says so in its folder, and tells when it has
// stalled.
#pragma once

#include <optional>

#include "os/throttle.h"
#include "probe/usage/quiet_clock.h"
#include "worker/supervisor/order.h"

namespace muster {

class QuietWatch {
 public:
  explicit QuietWatch(const Order& order);  // `order` must outlive the watch.
  QuietWatch(const QuietWatch&) = delete;
  QuietWatch& operator=(const QuietWatch&) = delete;
  ~QuietWatch();

  void add(const Activity& activity, Duration planned);  // As in QuietClock.
  bool has_stalled() const;

 private:
  void look_at_files();
  void update_mark();

  const Order& order_;
  Duration shown_after_;
  QuietClock clock_;
  os::Throttle looks_;
  uint64_t files_ = 0;               // A digest of the sizes and times in the task's folder.
  std::optional<Timestamp> marked_;  // What the mark says, while there is one.
};

}  // namespace muster

// The orders that are queued at a supervisor. See kQueuePrefix.
#pragma once

#include <deque>

#include "worker/supervisor/channel.h"
#include "worker/supervisor/order.h"

namespace muster {

class OrderQueue {
 public:
  // Answers are posted to `channel`, which must outlive the queue.
  explicit OrderQueue(Channel& channel) : channel_(channel) {}

  bool empty() const { return orders_.empty(); }
  bool holds(TaskId task) const;
  Order& front() { return orders_.front(); }

  // Ignores orders from decline() until reopen(): the runner takes those for declined too.
  void add(Order order);
  void reopen() { is_closed_ = false; }

  // Removes the first order, and tells the runner. Call once its start is in the journal.
  Order begin_front();
  void decline();

  // Sends what has been posted, unless more orders are left than have begun since the last report,
  // and that was not long ago. Call before each wait, which lasts at most until decline().
  void report_if_due();

 private:
  Channel& channel_;
  std::deque<Order> orders_;
  bool is_closed_ = false;
  size_t unreported_ = 0;
  Instant report_at_;
};

}  // namespace muster

#include "worker/supervisor/order_queue.h"

#include <algorithm>

#include "os/events.h"
#include "worker/supervisor/supervisor.h"

namespace muster {

bool OrderQueue::holds(TaskId task) const {
  return std::ranges::find(orders_, task, &Order::task) != orders_.end();
}

void OrderQueue::add(Order order) {
  if (!is_closed_) orders_.push_back(std::move(order));
}

Order OrderQueue::begin_front() {
  if (unreported_++ == 0) report_at_ = os::now() + kQueuePatience;
  channel_.post(kBeganLine);
  Order order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

void OrderQueue::decline() {
  if (orders_.empty()) return;
  orders_.clear();
  is_closed_ = true;
  channel_.post(kDeclinedLine);
}

// Reports once half of the queue is used, so the other half lasts while the runner sends more.
void OrderQueue::report_if_due() {
  if (unreported_ < orders_.size() && os::now() < report_at_) return;
  unreported_ = 0;
  channel_.flush();
}

}  // namespace muster

#include "exec/order_line.h"

#include <algorithm>

#include "exec/supervisor.h"
#include "os/events.h"

namespace muster {

bool OrderLine::holds(TaskId task) const {
  return std::ranges::find(orders_, task, &Order::task) != orders_.end();
}

void OrderLine::add(Order order) {
  if (!is_closed_) orders_.push_back(std::move(order));
}

Order OrderLine::begin_front() {
  if (unreported_++ == 0) report_at_ = os::now() + kLineUpPatience;
  channel_.post(kBeganLine);
  Order order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

void OrderLine::decline() {
  if (orders_.empty()) return;
  orders_.clear();
  is_closed_ = true;
  channel_.post(kDeclinedLine);
}

// Once half of the line is used, the other half lasts while the runner sends more.
void OrderLine::report_if_due() {
  if (unreported_ < orders_.size() && os::now() < report_at_) return;
  unreported_ = 0;
  channel_.flush();
}

}  // namespace muster

#include "exec/lineup.h"

#include <algorithm>

#include "exec/supervisor.h"
#include "os/events.h"

namespace muster {

bool Lineup::holds(TaskId task) const {
  return std::ranges::find(orders_, task, &Order::task) != orders_.end();
}

void Lineup::add(Order order) {
  if (!is_closed_) orders_.push_back(std::move(order));
}

Order Lineup::begin_front() {
  if (unreported_++ == 0) report_at_ = os::now() + kLineUpPatience;
  channel_.post(kBeganLine);
  Order order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

void Lineup::decline() {
  if (orders_.empty()) return;
  orders_.clear();
  is_closed_ = true;
  channel_.post(kDeclinedLine);
}

// Once half of it is used, the other half lasts while the runner sends more.
void Lineup::report_if_due() {
  if (unreported_ < orders_.size() && os::now() < report_at_) return;
  unreported_ = 0;
  channel_.flush();
}

}  // namespace muster

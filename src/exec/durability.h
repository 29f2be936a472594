// Whether what an attempt has written is really there, before its success is recorded.
#pragma once

#include <cstdint>

#include "exec/order.h"

namespace muster {

class OutputCheck {
 public:
  // `order` must outlive this, and its task's folder must be there.
  explicit OutputCheck(const Order& order);

  void look();  // Now and then, while the attempt runs.

  // Syncs the folder of an attempt that took more than a moment. Takes back a success whose output
  // may be cut off, or lies in no run.
  void finish(Outcome& outcome);

 private:
  const Order& order_;
  uint64_t place_;  // The inode of the folder above the task's.
  bool was_disk_full_ = false;
};

}  // namespace muster

#pragma once

#include <cstdint>

namespace muster::batchplan {

// An allowance of work. It counts steps of about one addition and not time, so that a request has
// the same answer on every machine.
class Effort {
 public:
  explicit Effort(int64_t steps) : left_(steps) {}

  bool is_spent() const { return left_ <= 0; }
  void spend(int64_t steps) { left_ -= steps; }

  // For a large, optional piece of work: gives false if `steps` would take much of what is left,
  // and otherwise spends them.
  bool affords(int64_t steps) {
    if (steps > left_ / 4) return false;
    spend(steps);
    return true;
  }

 private:
  int64_t left_;
};

constexpr int64_t kUsualSteps = 4'000'000'000;

}  // namespace muster::batchplan

#include "places/cluster/job/lease_clock.h"

#include <algorithm>

namespace muster {
namespace {

constexpr Duration kTimeToReport = std::chrono::seconds(10);
constexpr Duration kRounding = std::chrono::minutes(1);
constexpr Duration kLeastRenewal = std::chrono::seconds(20);  // Between questions, and as a gain.

}  // namespace

LeaseClock::LeaseClock(JobSide& side, std::optional<Duration> asked, Duration grace)
    : side_(side), grace_(grace) {
  const std::optional<Duration> told = side.time_left();
  // A cluster may round a short time up.
  const bool is_rounded = told && asked && *told > *asked && *told < *asked + kRounding;
  if (is_rounded) surplus_ = *told - *asked;
  if (const auto left = told ? told : asked) set(*left - surplus_);
}

void LeaseClock::set(Duration left) {
  job_end_ = os::now() + left;
  end_ = job_end_ - std::min(grace_ + kTimeToReport, (job_end_ - began_) / 6);
  lease_ = {os::wall_clock() + (end_ - os::now()), end_ - began_};
}

Instant LeaseClock::save_at(const Order& order) const {
  return lease_ && order.saves ? end_ - time_to_save(*order.saves, *lease_) : end_;
}

bool LeaseClock::renew() {
  if (!lease_ || os::now() < asked_ + kLeastRenewal) return false;
  asked_ = os::now();
  const std::optional<Duration> left = side_.time_left();
  if (!left || os::now() + *left - surplus_ < job_end_ + kLeastRenewal) return false;
  set(*left - surplus_);
  return true;
}

}  // namespace muster

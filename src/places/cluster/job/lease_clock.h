// A worker's time, which ends a little before its job's, so that it can record how its tasks ended.
#pragma once

#include <optional>

#include "places/cluster/protocol/job_side.h"
#include "places/cluster/protocol/mailbox.h"

namespace muster {

class LeaseClock {
 public:
  // `asked` counts where the cluster does not say. `grace` is what a task takes to end.
  LeaseClock(JobSide& side, std::optional<Duration> asked, Duration grace);

  const std::optional<mail::Lease>& lease() const { return lease_; }
  Instant end() const { return end_; }  // Instant::max() without a limit.
  // When the task is to be asked to save. The end, for one that cannot.
  Instant save_at(const Order& order) const;

  // Asks the cluster again, but not often. Gives whether the limit has been raised.
  bool renew();

 private:
  void set(Duration left);

  JobSide& side_;
  Duration grace_;
  Duration surplus_{};
  Instant began_ = os::now();
  Instant asked_ = began_;
  Instant job_end_ = Instant::max();
  Instant end_ = Instant::max();
  std::optional<mail::Lease> lease_;
};

}  // namespace muster

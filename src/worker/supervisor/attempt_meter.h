// Measures a supervisor's running attempt. A short attempt costs nothing, and gets totals only.
#pragma once

#include <optional>

#include "os/throttle.h"
#include "probe/usage/sampler.h"
#include "worker/supervisor/order.h"
#include "worker/supervisor/quiet_watch.h"

namespace muster {

class AttemptMeter {
 public:
  explicit AttemptMeter(const Order& order);  // `order` must outlive the meter.

  Instant next_sample() const { return next_sample_; }
  void sample_if_due();
  bool has_stalled() const { return quiet_.has_stalled(); }

  // Completes `outcome.usage`, which has the kernel's totals already.
  void finish(Outcome& outcome) const;

 private:
  const Order& order_;
  Instant began_;
  Instant next_sample_;
  Duration last_cost_{};
  // A tree of hundreds of processes is sampled less often.
  os::Throttle samples_{600, std::chrono::seconds(1), std::chrono::seconds(30)};
  std::optional<Sampler> sampler_;
  QuietWatch quiet_{order_};
};

}  // namespace muster

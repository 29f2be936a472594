// Spaces out work that is done again and again, so that it takes only a share of the time.
#pragma once

#include <algorithm>

#include "os/events.h"

namespace muster::os {

class Throttle {
 public:
  // The pause after each round is `pause_per_cost` times what that round took, within the bounds.
  // There is always an upper one, since a round may have spanned a Ctrl-Z.
  explicit Throttle(int pause_per_cost, Duration shortest = {},
                    Duration longest = std::chrono::minutes(10))
      : pause_per_cost_(pause_per_cost), shortest_(shortest), longest_(longest) {}

  // When the next round is due. The first is due at once. `at_least` lengthens this one pause.
  Instant next(Duration at_least = {}) const { return ended_ + std::max(pause_, at_least); }
  Duration pause() const { return std::max(pause_, shortest_); }
  bool is_due() const { return now() >= next(); }

  // Records that a round which took `cost` has just ended.
  void spent(Duration cost) {
    ended_ = now();
    pause_ = std::clamp(pause_per_cost_ * cost, shortest_, longest_);
  }

  template <typename Work>
  void run(const Work& work) {
    const Instant began = now();
    work();
    spent(now() - began);
  }

  template <typename Work>
  void run_if_due(const Work& work) {
    if (is_due()) run(work);
  }

 private:
  int pause_per_cost_;
  Duration shortest_;
  Duration longest_;
  Instant ended_;
  Duration pause_{};
};

}  // namespace muster::os

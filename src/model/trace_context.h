// What is known of a measured program besides its samples.
#pragma once

#include <optional>

namespace muster {

// A launcher, or a stranger on a card, spoils the means if it is there for more of the time.
inline constexpr double kPassingShare = 0.05;

struct TraceContext {
  std::optional<int> usable_cpus;
  // The part of the time in which srun, docker or the like ran, whose work the trace lacks.
  double launcher_share = 0;

  bool is_launcher() const { return launcher_share > kPassingShare; }
};

}  // namespace muster

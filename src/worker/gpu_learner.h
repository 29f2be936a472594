// Learns what tasks with `gpu_memory: auto` need.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "model/gpu.h"

namespace muster {

// What has been seen of one attempt.
struct GpuObservation {
  Bytes peak;
  Instant last_growth;
  // Over the samples in which the task had a card to itself, and held memory.
  int64_t load_sum = 0;
  int64_t load_samples = 0;

  void add(Bytes memory, std::optional<int> load, Instant now);
};

class GpuLearner {
 public:
  // The learner keeps `profiles` up to date.
  explicit GpuLearner(std::map<uint64_t, GpuProfile>& profiles) : profiles_(profiles) {}

  void recall(uint64_t profile);

  // A profile rises with any task that exceeds it. A new one is made only from a task that has run
  // to its end, or has long stopped growing: memory is often taken late. Gives whether a profile
  // was made.
  bool learn(uint64_t profile, const GpuObservation& seen, bool is_complete, Instant now);

 private:
  std::map<uint64_t, GpuProfile>& profiles_;
  std::set<uint64_t> recalled_;
  // What this launch has measured. That is what is stored, so that a profile can shrink.
  std::map<uint64_t, GpuProfile> measured_;
};

}  // namespace muster

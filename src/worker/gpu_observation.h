// What has been seen of one attempt on its cards, and when that is worth telling.
#pragma once

#include <optional>

#include "model/gpu.h"

namespace muster {

class GpuObservation {
 public:
  explicit GpuObservation(Instant began, Bytes peak = {}) : peak_(peak), last_growth_(began) {}

  // `load` is for samples in which the task has had its cards to itself.
  void add(Bytes memory, std::optional<int> load, Instant now);

  Bytes peak() const { return peak_; }
  GpuProfile profile() const;
  // Memory is often taken late, so this takes minutes without growth.
  bool has_settled(Instant now) const;

  // Of a task that still runs: whether it has settled or outgrown `expected` since this last said
  // so.
  bool take_news(const GpuNeed& expected, Instant now);

 private:
  Bytes peak_;
  Instant last_growth_;
  int64_t load_sum_ = 0;
  int64_t load_samples_ = 0;
  Bytes told_;
};

}  // namespace muster

// What is left to decide once the capped datasets have their GPUs. Private to this module.
#pragma once

#include <cstdint>
#include <vector>

#include "batchplan/plan.h"

namespace muster::batchplan {

constexpr int64_t kNoLimit = INT64_MAX / 4;  // Small enough that adding to it cannot overflow.

constexpr int64_t divide_up(int64_t dividend, int64_t divisor) {
  return (dividend + divisor - 1) / divisor;
}

// A dataset that is not capped.
struct Member {
  int64_t size;
  int64_t max_per_gpu;
};

// The goal: give the members exactly `gpus` GPUs, and a total batch within the two bounds.
struct Problem {
  std::vector<Member> members;
  int64_t gpus = 0;
  int64_t max_gpus = 0;  // For each member.
  int64_t least_batch = 0;
  int64_t most_batch = 0;

  int64_t most_batch_of(const Member& member) const { return member.max_per_gpu * max_gpus; }
};

// An allotment for each member.
using Split = std::vector<Allotment>;

// What each limit says about the total number of GPUs. Without a largest batch, every number within
// all four bounds has a plan.
struct GpuBounds {
  int64_t least_for_datasets;
  int64_t least_for_batch;  // kNoLimit if the cap keeps the batch out of reach.
  int64_t most_for_cap;
  int64_t most_for_max_batch;
};

// Settles which datasets are capped. That depends on the batch, but not on the number of nodes.
class Capping {
 public:
  explicit Capping(const Request& request);  // `request` must outlive this object.

  int64_t capped_gpus() const { return capped_gpus_; }
  const GpuBounds& bounds() const { return bounds_; }

  // The range of node counts within the bounds. If it is empty, the fewest exceed the most.
  int64_t fewest_nodes() const;
  int64_t most_nodes() const;

  // `nodes` must be within the bounds.
  Problem problem_on(int64_t nodes) const;
  Plan plan_of(const Split& split) const;

 private:
  const Request& request_;
  std::vector<bool> capped_;
  std::vector<Member> members_;
  int64_t capped_gpus_ = 0;
  int64_t capped_batch_ = 0;
  GpuBounds bounds_{};
};

}  // namespace muster::batchplan

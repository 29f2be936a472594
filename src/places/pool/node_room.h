// The runner's estimate of what still fits at one worker. The worker has the last word.
#pragma once

#include <optional>

#include "model/resources.h"
#include "schedule/card_room.h"

namespace muster {

class NodeRoom {
 public:
  // Both must outlive this.
  NodeRoom(const Capacity& capacity, const GpuState& gpus) : capacity_(&capacity), cards_(gpus) {}

  std::optional<CardPlaces> fit(const Request& request) const;
  // The request need not fit. Without `cards`, it gets those that fit() would give.
  void take(const Request& request, const CardPlaces& cards = {});
  int64_t count_that_fit(const Request& request) const;

 private:
  const Capacity* capacity_;
  CardRoom cards_;
  int64_t cpus_ = 0;
  Bytes memory_;
  bool has_sole_task_ = false;
};

}  // namespace muster

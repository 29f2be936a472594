// Reads what a tree of processes uses of its cards.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "probe/gpu/nvml.h"
#include "probe/usage/tree_meter.h"
#include "probe/usage/usage_row.h"

namespace muster {

class GpuMeter {
 public:
  // `ids` are those of a pool's cards, or none for all of the machine's. If the tree `owns` them,
  // any use that cannot be traced to others is put down to the tree.
  GpuMeter(const std::vector<std::string>& ids, bool owns);

  std::vector<int> indices() const;  // One for each card that can be read.
  std::vector<UsageRow::GpuValues> read(const TreeReading& tree);

  // Whether a process of the tree has been seen on `card`, or may have used it unseen.
  bool may_be_used(size_t card) const {
    return cards_[card].is_traced || cards_[card].has_grown_unseen;
  }

 private:
  struct Watched {
    size_t device = 0;
    uint64_t latest_sample = 0;
    double own_load = NAN;  // By the driver's latest samples.
    std::optional<Bytes> first_free;
    bool is_traced = false;
    bool has_grown_unseen = false;
  };

  UsageRow::GpuValues read(Watched& card, const TreeReading& tree) const;

  Nvml nvml_;
  bool owns_;
  std::vector<Watched> cards_;
};

}  // namespace muster

// What an allocation holds on each of its nodes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::slurm {

struct LikeNodes {
  std::string names;      // As in "n[1-4]".
  int cards = 0;          // On each.
  int64_t mebibytes = 0;  // Zero where Slurm does not count memory.
};

std::vector<LikeNodes> layout_in(std::string_view details);  // Of `scontrol --details show job`.

}  // namespace muster::slurm

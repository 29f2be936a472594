// Which workpackages are iterations of one another: by their own step's `iterations`, or since they
// descend from such workpackages and have the same values.
#pragma once

#include <vector>

#include "formats/jube/run/graph.h"

namespace muster::jube {

class Siblings {
 public:
  explicit Siblings(const Graph& graph);

  // The siblings of `id`, including itself, in the order of their iterations.
  const Ids& of(WorkpackageId id) const { return groups_[group_of_[id]]; }

 private:
  std::vector<Ids> groups_;
  std::vector<size_t> group_of_;  // By id.
};

}  // namespace muster::jube

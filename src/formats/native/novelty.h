// Tells which tasks of a large campaign must be previewed in order to find all of its mistakes.
//
// Whether a hole can be filled depends only on the parameters that it names. So it is enough to
// preview one task for each of their combinations.
#pragma once

#include <optional>
#include <set>
#include <unordered_set>
#include <vector>

#include "formats/native/outline.h"

namespace muster::native {

class Novelty {
 public:
  Novelty(const Description& description, const Outline& outline);

  // Whether the task differs, in what any check looks at, from all that were asked about before.
  bool is_novel(const Campaign& campaign, const Task& task);

 private:
  // Parameters that are checked together, and the digests of the values that they have had.
  struct Group {
    NameSet names;
    std::unordered_set<uint64_t> seen;
  };

  // Empty for a step whose every task is novel, as where a hole computes with another task's
  // values.
  std::vector<std::optional<std::vector<Group>>> steps_;
  std::set<KindIndex> kinds_;
};

}  // namespace muster::native

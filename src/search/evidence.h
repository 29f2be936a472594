// Sorts trials by what they say about their settings.
#pragma once

#include <span>
#include <vector>

#include "search/sampler.h"

namespace muster::search {

// It points into the trials that it was made of.
struct Evidence {
  static constexpr size_t kFewestLosses = 3;  // That show anything.

  std::vector<const Trial*> ranked;  // Those that finished, best first.
  std::vector<double> losses;        // Of `ranked`.
  // These finished far above all of `ranked`: by more than kDivergenceGap times its range.
  std::vector<const Trial*> diverged;
  std::vector<const Trial*> cut_short;  // Best first: by progress, and then by their last loss.
  std::vector<const Trial*> failed;
  std::vector<const Trial*> running;

  size_t size() const {
    return ranked.size() + diverged.size() + cut_short.size() + failed.size() + running.size();
  }
  bool is_plateau() const {
    return losses.size() >= kFewestLosses && losses.front() == losses.back();
  }
  bool has_losses_to_model() const { return losses.size() >= kFewestLosses && !is_plateau(); }
};

inline constexpr double kDivergenceGap = 10;

Evidence fresh_evidence(std::span<const Dimension> dimensions, std::span<const Trial> trials);
Evidence stale_evidence(std::span<const Dimension> dimensions, std::span<const Trial> trials);

}  // namespace muster::search

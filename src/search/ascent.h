// Looks among the untried settings for the one with the highest score.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "search/point.h"
#include "search/random.h"
#include "search/untried.h"

namespace muster::search {

// Scores many points at once, which is much quicker than one by one.
using Scorer = std::function<std::vector<double>(std::span<const Point> points)>;

// An evolution strategy, since that takes categories, steps and conditions as they come. It only
// ever holds settings that `untried` accepts. Its arguments must outlive it.
class Ascent {
 public:
  Ascent(std::span<const Dimension> dimensions, const Untried& untried, Scorer score,
         Random& random);

  // Each of these adds up to `count` settings, and fewer where the space refuses most.
  // Ordered values come from the middle `width` of their ranges.
  void scatter(size_t count, double width);
  // `settings` may lie outside the space. The first gets half of the attention.
  void surround(std::span<const Setting> settings, size_t count);

  void climb();  // From the best so far, in ever smaller steps.

  std::optional<Setting> best() const;  // Among equals, the earliest.

 private:
  struct Candidate {
    Setting setting;
    double score;
  };

  void gather(size_t count, const std::function<Setting()>& make_values);
  double value_near(size_t axis, double unit) const;
  Setting brought_into_range(Setting setting) const;
  Setting mutated(Setting values, double stride);

  std::span<const Dimension> dimensions_;
  const Untried& untried_;
  Scorer score_;
  Random& random_;
  std::vector<double> cells_;  // For each dimension, a value's mean share of it; 0 if continuous.
  std::vector<Candidate> candidates_;  // Best first.
};

}  // namespace muster::search

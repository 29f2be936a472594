// The values that one random parameter can take, and how likely each is before anything is known.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace muster::search {

// A value is a number. That of a category is its place in the list of choices.
struct Dimension {
  enum class Law : uint8_t {
    kUniform,   // From `low` to `high`.
    kNormal,    // With the mean `low` and the standard deviation `high`.
    kBeta,      // From 0 to 1, with the shapes `low` and `high`.
    kLevels,    // One of `levels`: numbers, so that neighbours can be expected to do alike.
    kCategory,  // One of `levels`, which are 0, 1, 2 and so on, and have no order.
  };

  Law law = Law::kUniform;
  double low = 0;
  double high = 1;
  // kUniform is then uniform in the value's logarithm, and kNormal is the law of that logarithm.
  bool is_logarithmic = false;
  double step = 0;   // Unless zero: the only values are low, low + step and so on, up to high.
  double round = 0;  // Unless zero: a value is rounded to the nearest multiple of this.
  std::vector<double> levels;   // Ascending.
  std::vector<double> weights;  // Of `levels`, all above zero. Empty if they are equally likely.

  bool is_category() const { return law == Law::kCategory; }
  bool has_levels() const { return law == Law::kLevels || is_category(); }
  bool is_discrete() const { return !levels.empty() || step > 0 || round > 0; }

  // The quantile function, for `unit` from 0 to 1, with all of a double's digits.
  double quantile(double unit) const;
  // The same as a value that can be read and typed: with six digits, unless the range needs more.
  double value_at(double unit) const;
  // The inverse. A value that stands for a stretch of units gives the middle of it. Beyond the
  // range, as after the range was narrowed, it gives less than 0 or more than 1.
  double unit_of(double value) const;

  bool contains(double value) const;  // Whether the value lies in the range, or is a level.
  bool can_give(double value) const;  // Likewise, and if there are steps, whether it lies on one.

  // How many values there are. Nothing if there is no end to them, or they are over a billion.
  std::optional<int64_t> count() const;
  double nth(int64_t index) const;  // Ascending, for an index below count().
};

}  // namespace muster::search

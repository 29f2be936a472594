// Splits in which every member's pace lies between two given ones. Private to this module.
#pragma once

#include <algorithm>
#include <compare>
#include <optional>

#include "batchplan/effort.h"
#include "batchplan/problem.h"

namespace muster::batchplan {

// The epochs that a dataset makes in one iteration.
struct Pace {
  int64_t batch;
  int64_t size;

  double value() const { return static_cast<double>(batch) / static_cast<double>(size); }

  // For a dataset of `other_size`: the largest batch not faster, and the smallest not slower.
  int64_t batch_within(int64_t other_size) const {
    return clamped(Wide{batch} * other_size / size);
  }
  int64_t batch_to_keep_up(int64_t other_size) const {
    return clamped((Wide{batch} * other_size + size - 1) / size);
  }

  std::strong_ordering operator<=>(const Pace& other) const {
    return Wide{batch} * other.size <=> Wide{other.batch} * size;
  }
  bool operator==(const Pace& other) const { return std::is_eq(*this <=> other); }

 private:
  static int64_t clamped(Wide count) {
    return static_cast<int64_t>(std::min<Wide>(count, kMostGpus * kLargestPerGpu + 1));
  }
};

// A range of paces, including both ends.
struct Window {
  Pace slowest;
  Pace fastest;

  Fraction spread() const {
    return {Wide{fastest.batch} * slowest.size, Wide{fastest.size} * slowest.batch};
  }
};

// A window that holds every split, and the narrowest that holds `split`.
Window widest_window(const Problem& problem);
Window window_of(const Problem& problem, const Split& split);

struct Finding {
  std::optional<Split> split;
  bool is_certain = true;  // If false, the search may have missed a split, or a smaller one.
};

// A quick test, which passes some windows that have no split.
bool may_hold_split(const Problem& problem, const Window& window);

Finding find_any_split(const Problem& problem, const Window& window, Effort& effort);
Finding find_smallest_split(const Problem& problem, const Window& window, Effort& effort);

}  // namespace muster::batchplan

// The statistics of one pattern's matches. Private to this module.
#pragma once

#include <array>
#include <string>

#include "formats/jube/patterns.h"

namespace muster::jube {

inline constexpr std::array<std::string_view, 9> kStatistics = {
    "_std", "_first", "_last", "_cnt", "_min", "_max", "_sum", "_sum2", "_avg"};

class Tally {
 public:
  explicit Tally(const Pattern& pattern) : pattern_(&pattern) {}

  // Passes over text that is not of the pattern's type.
  void add(std::string_view text);

  int64_t count() const { return count_; }
  // The first text that was passed over.
  const std::string& first_mistyped() const { return first_mistyped_; }

  // Adds the bare name, which is the first value, and each statistic.
  void write(Cells& cells) const;

 private:
  void write_default(Cells& cells) const;
  double deviation() const;

  const Pattern* pattern_;
  int64_t count_ = 0;
  std::string first_, last_, least_, greatest_, first_mistyped_;
  double min_ = 0, max_ = 0, sum_ = 0, squares_ = 0;
  long double mean_ = 0, squared_distances_ = 0;  // From the mean, by Welford's method.
  // Whole numbers are summed exactly, as far as a long double reaches.
  long double whole_sum_ = 0, whole_squares_ = 0;
};

}  // namespace muster::jube

// The settings among which a search chooses.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/digest.h"
#include "search/dimension.h"

namespace muster::search {

// A value for each dimension, or NaN for one whose condition does not hold.
using Setting = std::vector<double>;

struct Space {
  std::vector<Dimension> dimensions;
  // Takes a setting without NaN, blanks the dimensions whose conditions do not hold, and gives
  // whether the setting may be tried. Null if all may be, as they are. A call takes microseconds.
  std::function<bool(Setting& setting)> admit;
};

Key key_of(const Setting& setting);
bool is_in_range(std::span<const Dimension> dimensions, const Setting& setting);

// Whether they are admitted or not. Infinite unless each dimension has a count().
double count_combinations(const Space& space);

}  // namespace muster::search

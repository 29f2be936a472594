#include "metrics/splice.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "text/regex.h"

namespace muster {

Position PositionTracker::read(std::string_view line) {
  static const Regex counter(
      R"((?i)(?<![a-z/])(?<!max_|per_)(?:epoch|episode|step|iter|iteration|round|update))"
      R"([\s:=#\[('"]{1,6}(\d+(?:\.\d+)?)(?![\d.]*[a-z])|^\[ *(\d+) */ *\d+\])");
  Position position;
  size_t from = 0;
  for (size_t place = 0; place < 2; ++place) {
    const auto match = counter.search(line, from);
    if (!match) break;
    if (!position) position.emplace();
    (*position)[place] =
        parse_number(match->groups[1].value_or(match->groups[2].value_or(""))).value_or(0);
    if (match->begin == 0) heading_ = position;
    from = match->end;
  }
  return position ? position : heading_;
}

void Splice::add(double value, Position position) {
  if (std::exchange(is_at_seam_, false)) {
    values_.resize(count_to_keep(value, position));
    positions_.resize(values_.size());
  }
  values_.push_back(value);
  positions_.push_back(position);
}

size_t Splice::count_to_keep(double first, Position position) const {
  size_t count = values_.size();
  if (count == 0) return 0;
  if (position && positions_.back()) {
    while (count > 0 && positions_[count - 1] >= position) --count;
    return count;
  }
  // Without counters, only a first value that comes again shows a fresh start.
  const bool is_constant = count > 1 && std::cmp_equal(std::ranges::count(values_, first), count);
  return first == values_.front() && !is_constant ? 0 : count;
}

}  // namespace muster

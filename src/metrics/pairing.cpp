#include "metrics/pairing.h"

#include <algorithm>
#include <numeric>

namespace muster {
namespace {

bool take_turns(std::span<const double> first, std::span<const double> second) {
  if (first.size() != second.size() || first.size() < 2) return false;
  for (size_t i = 0; i < first.size(); ++i) {
    if (first[i] >= second[i] || (i > 0 && second[i - 1] >= first[i])) return false;
    // Only calls that follow each other at once belong to one moment of the training.
    if (second[i] - first[i] != second[0] - first[0] || second[i] - first[i] > 3) return false;
  }
  return true;
}

std::vector<size_t> in_order(std::span<const double> xs) {
  std::vector<size_t> places(xs.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](size_t place) { return xs[place]; });
  return places;
}

}  // namespace

std::vector<std::optional<size_t>> pair_by_x(std::span<const double> xs,
                                             std::span<const double> other, bool counts_calls) {
  std::vector<std::optional<size_t>> pairs(xs.size());
  if (counts_calls && (take_turns(xs, other) || take_turns(other, xs))) {
    std::iota(pairs.begin(), pairs.end(), size_t{0});
    return pairs;
  }
  const std::vector<size_t> ours = in_order(xs);
  const std::vector<size_t> theirs = in_order(other);
  auto first = theirs.begin();
  for (auto place = ours.begin(); place != ours.end();) {
    const double x = xs[*place];
    const auto end = std::find_if(place, ours.end(), [&](size_t at) { return xs[at] > x; });
    first = std::find_if(first, theirs.end(), [&](size_t at) { return other[at] >= x; });
    const auto last = std::find_if(first, theirs.end(), [&](size_t at) { return other[at] > x; });
    const bool is_as_often = last - first == end - place;
    for (; place != end; ++place) {
      if (is_as_often) pairs[*place] = *first++;
    }
  }
  return pairs;
}

}  // namespace muster

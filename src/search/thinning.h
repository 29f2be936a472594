// A Gaussian process takes cubic time, so of many trials it sees only some.
#pragma once

#include <cstddef>
#include <vector>

namespace muster::search {

// At most `most` of `items`, in their order: the first `head`, and the others evenly spaced.
template <typename Item>
std::vector<Item> thinned(const std::vector<Item>& items, size_t most, size_t head = 0) {
  if (items.size() <= most) return items;
  std::vector<Item> kept(items.begin(), items.begin() + static_cast<ptrdiff_t>(head));
  for (size_t i = 0; i < most - head; ++i) {
    kept.push_back(items[head + i * (items.size() - head) / (most - head)]);
  }
  return kept;
}

}  // namespace muster::search

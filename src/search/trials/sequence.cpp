#include "search/trials/sequence.h"

#include <cmath>

namespace muster::search {

double unit_from(const Digester& fields) {
  return std::ldexp(static_cast<double>(fields.value() >> 11), -53);
}

void Sequence::leave_out(const Setting& setting) {
  if (taken_.insert(key_of(setting)).second) patience_.note(true);
}

std::optional<Setting> Sequence::next() {
  while (auto setting = candidate(index_)) {
    ++index_;
    const bool is_new =
        (!space_->admit || space_->admit(*setting)) && taken_.insert(key_of(*setting)).second;
    patience_.note(is_new);
    if (is_new) return setting;
  }
  return std::nullopt;
}

std::optional<Setting> Sequence::candidate(int64_t index) const {
  if (seed_ && patience_.is_spent()) return std::nullopt;
  Setting setting(space_->dimensions.size());
  for (size_t place = setting.size(); place-- > 0;) {
    const Dimension& dimension = space_->dimensions[place];
    if (seed_) {
      setting[place] = dimension.value_at(unit_from(Digester().add(*seed_).add(place).add(index)));
    } else {
      const int64_t count = dimension.count().value_or(1);
      setting[place] = dimension.nth(index % count);
      index /= count;
    }
  }
  return seed_ || index == 0 ? std::optional(setting) : std::nullopt;
}

}  // namespace muster::search

// The settings that a space admits and no trial has had.
#pragma once

#include <optional>
#include <span>
#include <unordered_set>

#include "search/random.h"
#include "search/sampler.h"

namespace muster::search {

class Untried {
 public:
  Untried(const Space& space, std::span<const Trial> trials);  // `space` must outlive this.

  // Takes a value for every dimension. Gives them with the inactive ones blanked, or nothing if the
  // space refuses that setting or a trial has had it.
  std::optional<Setting> accept(Setting values) const;

  // A random setting, as likely as the dimensions say. Nothing means that none is left, which is
  // certain for up to some millions of combinations, and beyond that rests on very many tries.
  std::optional<Setting> draw(Random& random) const;

 private:
  std::optional<Setting> draw_from_all(Random& random) const;

  const Space& space_;
  std::unordered_set<Key> taken_;
};

}  // namespace muster::search

#include "schedule/forecast/traits.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"

namespace muster {
namespace {

std::vector<Trait> traits_in(const Params& params) {
  std::vector<Trait> all;
  for (const Param& param : params.all()) {
    std::optional<double> number = parse_number(param.text);
    if (number && !std::isfinite(*number)) number.reset();
    all.push_back({digest(param.name), digest(param.text), number});
  }
  return all;
}

}  // namespace

Traits::Traits(const Params& params) : Traits(traits_in(params)) {}

Traits::Traits(std::vector<Trait> all) : all_(std::move(all)) {
  std::ranges::sort(all_, {}, &Trait::name);
}

Trait Traits::operator[](uint64_t name) const {
  const auto found = std::ranges::lower_bound(all_, name, {}, &Trait::name);
  return found != all_.end() && found->name == name ? *found : Trait{name};
}

uint64_t Traits::digest() const {
  uint64_t sum = 0;
  for (const Trait& trait : all_) sum = mixed(mixed(sum, trait.name), trait.value);
  return sum;
}

}  // namespace muster

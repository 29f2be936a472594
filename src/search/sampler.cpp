#include "search/sampler.h"

#include "search/random.h"
#include "search/untried.h"

namespace muster::search {

std::optional<Setting> suggest(const Space& space, std::span<const Trial> trials, uint64_t seed) {
  return draw(space, trials, seed);
}

std::optional<Setting> draw(const Space& space, std::span<const Trial> trials, uint64_t seed) {
  Random random(seed, trials.size());
  return Untried(space, trials).draw(random);
}

}  // namespace muster::search

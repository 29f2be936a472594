#include "search/sampler.h"

#include "search/ascent.h"
#include "search/promise.h"
#include "search/random.h"
#include "search/untried.h"

namespace muster::search {
namespace {

constexpr size_t kScattered = 100;
constexpr size_t kAroundLeaders = 150;
constexpr double kOpeningWidth = 0.8;  // The first trials keep off the very edges.

}  // namespace

std::optional<Setting> suggest(const Space& space, std::span<const Trial> trials, uint64_t seed) {
  if (space.dimensions.empty()) return draw(space, trials, seed);
  Random random(seed, trials.size());
  const Untried untried(space, trials);
  const Promise promise(space.dimensions, trials);
  const auto score = [&](std::span<const Point> points) { return promise.scores(points); };

  Ascent ascent(space.dimensions, untried, score, random);
  if (promise.is_opening()) {
    ascent.scatter(kScattered, trials.empty() ? 0 : kOpeningWidth);
  } else {
    ascent.scatter(kScattered, 1);
  }
  if (!promise.leaders().empty()) {
    ascent.surround(promise.leaders(), kAroundLeaders);
    ascent.climb();
  }
  if (std::optional<Setting> best = ascent.best()) return best;
  return untried.draw(random);
}

std::optional<Setting> draw(const Space& space, std::span<const Trial> trials, uint64_t seed) {
  Random random(seed, trials.size());
  return Untried(space, trials).draw(random);
}

}  // namespace muster::search

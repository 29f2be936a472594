#include "search/evidence.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace muster::search {
namespace {

using Fate = Trial::Fate;

constexpr double kLargestLoss = 1e100;  // So that differences and their squares are numbers.
// A gap shows divergence only above so many trials, and such a share of all. Fewer may be lucky.
constexpr size_t kFewestSound = 3;
constexpr double kLeastSoundShare = 0.2;
constexpr double kHuddleWidth = 0.2;  // Where a range is 1 long.

// Whether the trials have closed in on one value of some parameter.
bool is_huddle(std::span<const Dimension> dimensions, std::span<const Trial* const> trials) {
  for (size_t axis = 0; axis < dimensions.size(); ++axis) {
    const Dimension& dimension = dimensions[axis];
    const auto value = [&](const Trial* trial) { return trial->setting[axis]; };
    const auto is_inactive = [&](const Trial* trial) { return std::isnan(value(trial)); };
    if (dimension.is_category() || std::ranges::any_of(trials, is_inactive)) continue;
    const auto [lowest, highest] = std::ranges::minmax(trials, {}, value);
    const std::optional<int64_t> count = dimension.count();
    const double cell = count ? 1 / static_cast<double>(*count) : 0;
    const double width = dimension.unit_of(value(highest)) - dimension.unit_of(value(lowest));
    if (width + cell < kHuddleWidth) return true;
  }
  return false;
}

// How many of the ranked trials lie below the first wide gap in their losses. There is also a gap
// above trials that have converged on an optimum, but that does not make the others diverged.
size_t count_sound(std::span<const Dimension> dimensions, const Evidence& evidence) {
  const std::vector<double>& losses = evidence.losses;
  const auto share = static_cast<size_t>(kLeastSoundShare * static_cast<double>(losses.size()));
  for (size_t count = std::max(kFewestSound, share); count < losses.size(); ++count) {
    const double range = losses[count - 1] - losses.front();
    const bool is_gap = range > 0 && losses[count] - losses[count - 1] > kDivergenceGap * range;
    if (is_gap && !is_huddle(dimensions, std::span(evidence.ranked).first(count))) return count;
  }
  return losses.size();
}

void rank_finished(std::span<const Dimension> dimensions, Evidence& evidence) {
  std::vector<const Trial*>& ranked = evidence.ranked;
  std::ranges::stable_sort(ranked, {}, &Trial::loss);
  for (const Trial* trial : ranked) {
    evidence.losses.push_back(std::clamp(trial->loss, -kLargestLoss, kLargestLoss));
  }
  const size_t sound = count_sound(dimensions, evidence);
  evidence.diverged.assign(ranked.begin() + static_cast<ptrdiff_t>(sound), ranked.end());
  ranked.resize(sound);
  evidence.losses.resize(sound);
}

std::pair<double, double> standing_when_cut(const Trial* trial) {
  return {-trial->progress,
          std::isnan(trial->loss) ? std::numeric_limits<double>::infinity() : trial->loss};
}

Evidence gather_evidence(std::span<const Dimension> dimensions, std::span<const Trial> trials,
                         bool is_stale) {
  Evidence evidence;
  for (const Trial& trial : trials) {
    if (trial.is_stale != is_stale) continue;
    switch (trial.fate) {
      case Fate::kRunning: evidence.running.push_back(&trial); break;
      case Fate::kScored:
        (std::isfinite(trial.loss) ? evidence.ranked : evidence.failed).push_back(&trial);
        break;
      case Fate::kCutShort: evidence.cut_short.push_back(&trial); break;
      case Fate::kFailed: evidence.failed.push_back(&trial); break;
      case Fate::kUnknown: break;
    }
  }
  rank_finished(dimensions, evidence);
  std::ranges::stable_sort(evidence.cut_short, {}, standing_when_cut);
  return evidence;
}

}  // namespace

Evidence fresh_evidence(std::span<const Dimension> dimensions, std::span<const Trial> trials) {
  return gather_evidence(dimensions, trials, false);
}

Evidence stale_evidence(std::span<const Dimension> dimensions, std::span<const Trial> trials) {
  return gather_evidence(dimensions, trials, true);
}

}  // namespace muster::search

#include "advice/patterns.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace muster::advice {
namespace {

constexpr double kLongestWindDown = 0.2;  // Of the time after warm-up. A longer one is waste.

constexpr double kSettlingShare = 0.2;  // Memory is expected to fill during this first part.
constexpr size_t kRiseStretches = 6;
constexpr double kTeardownLevel = 0.9;  // Of the peak.
constexpr size_t kLongestTeardownOneIn = 10;

constexpr double kLeastUtilSwing = 8;   // Standard deviation, in percent.
constexpr double kLeastCpuSwing = 0.1;  // Standard deviation, in cores.
constexpr double kWeakestCorrelation = -0.5;
constexpr int kFewestTurns = 6;
constexpr double kLeastZScore = 2.5;  // Chance gets this far 0.6% of the time.

struct Pairs {
  Samples cpu, util, weight;
  double seconds = 0;
};

// Each known GPU sample, with the CPU sample that is nearest in time.
Pairs pair_up(const Curve& cpu, const Curve& util) {
  Pairs pairs;
  const Curve both = util.during(cpu.period());
  size_t nearest = 0;
  for (size_t i = 0; i < both.size(); ++i) {
    const auto distance = [&](size_t j) { return std::abs(cpu.time(j) - both.time(i)); };
    while (nearest + 1 < cpu.size() && distance(nearest + 1) <= distance(nearest)) ++nearest;
    const double weight = both.weight(i);
    if (weight <= 0 || !std::isfinite(cpu.value(nearest))) continue;
    pairs.cpu.push_back(cpu.value(nearest));
    pairs.util.push_back(both.value(i));
    pairs.weight.push_back(static_cast<float>(weight));
    pairs.seconds += weight;
  }
  return pairs;
}

// Leaves `values` with a mean of 0 and a deviation of 1, unless they vary less than `least_swing`.
bool standardise(Samples& values, const Pairs& pairs, double least_swing) {
  double mean = 0;
  for (size_t i = 0; i < values.size(); ++i) mean += pairs.weight[i] / pairs.seconds * values[i];
  double variance = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    variance += pairs.weight[i] / pairs.seconds * (values[i] - mean) * (values[i] - mean);
  }
  const double deviation = std::sqrt(variance);
  if (deviation < least_swing) return false;
  for (float& value : values) value = static_cast<float>((value - mean) / deviation);
  return true;
}

// How often standardised values swing from clearly low to clearly high, or back.
int count_turns(const Samples& values) {
  constexpr float kClearly = 0.3F;
  int turns = 0;
  float side = 0;
  for (const float value : values) {
    if (std::abs(value) < kClearly) continue;
    if (side * value < 0) ++turns;
    side = value;
  }
  return turns;
}

// The period of `memory` without the last few samples, if the program was freeing memory in them.
Period before_teardown(const Curve& memory) {
  const double level = kTeardownLevel * memory.peak().value_or(0);
  const size_t most = std::min(memory.size(), memory.size() / kLongestTeardownOneIn + 2);
  Period period = memory.period();
  for (size_t back = 1; back <= most; ++back) {
    if (memory.value(memory.size() - back) < level) continue;
    period.to = memory.time(memory.size() - back);
    break;
  }
  return period;
}

}  // namespace

// The running total of use above half the mean falls while the GPU warms up, climbs while it works
// and falls again after. A burst during warm-up, such as a test batch, hardly moves its low point.
Period working_period(const Curve& util) {
  const Period whole = util.period();
  const double level = util.mean().value_or(0) / 2;
  Period working = whole;
  double total = 0;
  double lowest = 0;
  double highest = 0;
  for (size_t i = 0; i < util.size(); ++i) {
    if (util.weight(i) <= 0) continue;
    total += (util.value(i) - level) * util.weight(i);
    if (total < lowest) {
      lowest = highest = total;
      working.from = util.time(i);
    } else if (total >= highest) {
      highest = total;
      working.to = util.time(i);
    }
  }
  if (whole.to - working.to > kLongestWindDown * (whole.to - working.from)) working.to = whole.to;
  return working;
}

std::optional<Rise> steady_rise(const Curve& curve) {
  const Period whole = before_teardown(curve);
  const Curve settled = curve.during({whole.from + kSettlingShare * whole.length(), whole.to});
  const std::vector<double> means = settled.stretch_means(kRiseStretches);
  if (means.size() < kRiseStretches) return std::nullopt;

  const double mean_step = (means.back() - means.front()) / (kRiseStretches - 1);
  const auto rises_into = [&](size_t i) { return means[i] - means[i - 1] > mean_step / 3; };
  int pauses = 0;
  for (size_t i = 1; i < means.size(); ++i) pauses += rises_into(i) ? 0 : 1;
  if (mean_step <= 0 || pauses > 1 || !rises_into(means.size() - 1)) return std::nullopt;
  return Rise{means.front(), means.back(), mean_step * kRiseStretches / settled.period().length()};
}

std::optional<Alternation> alternation(const Curve& cpu, const Curve& util) {
  if (!cpu.is_timed() || !util.is_timed() || cpu.size() == 0) return std::nullopt;
  Pairs pairs = pair_up(cpu, util);
  if (!standardise(pairs.util, pairs, kLeastUtilSwing)) return std::nullopt;
  if (!standardise(pairs.cpu, pairs, kLeastCpuSwing)) return std::nullopt;

  double correlation = 0;
  for (size_t i = 0; i < pairs.cpu.size(); ++i) {
    correlation += pairs.weight[i] / pairs.seconds * pairs.cpu[i] * pairs.util[i];
  }
  // Neighbouring samples are not independent: two slow drifts often correlate by chance. So
  // Fisher's test is given the number of turns as the number of observations.
  const int turns = std::min(count_turns(pairs.cpu), count_turns(pairs.util));
  if (turns < kFewestTurns || correlation > kWeakestCorrelation) return std::nullopt;
  const double z_score = std::atanh(std::min(-correlation, 0.999)) * std::sqrt(turns - 3);
  if (z_score < kLeastZScore) return std::nullopt;
  return Alternation{correlation, 2 * pairs.seconds / turns};
}

}  // namespace muster::advice

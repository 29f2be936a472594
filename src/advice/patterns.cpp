#include "advice/patterns.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace muster::advice {
namespace {

constexpr double kLongestWindDown = 0.2;  // Of the time after warm-up. A longer one is waste.

constexpr double kSettlingShare = 0.2;  // Memory is expected to fill during this first part.
constexpr size_t kRiseStretches = 6;
constexpr double kRisePerSwing = 3;       // Less may be where the stretches fall in a cycle.
constexpr double kLongestTeardown = 0.2;  // Of the time.
constexpr double kTeardownSeconds = 5;

constexpr double kLongestGapInLoading = 10;  // Seconds.
constexpr double kSmallestLibraryMib = 0.5;

constexpr double kShortestPause = 5;  // In seconds, and in samples.

constexpr double kLeastUtilSwing = 8;   // Standard deviation, in percent.
constexpr double kLeastCpuSwing = 0.1;  // Standard deviation, in cores.
constexpr double kWeakestCorrelation = -0.5;
constexpr int kFewestTurns = 6;
constexpr double kLeastZScore = 2.5;  // Chance gets this far 0.6% of the time.

struct Pairs {
  Samples first, second, weight;
  double seconds = 0;
};

// Each known sample of the second curve, with that of the first that is nearest in time.
Pairs pair_up(const Curve& first, const Curve& second) {
  Pairs pairs;
  const Curve both = second.during(first.period());
  size_t nearest = 0;
  for (size_t i = 0; i < both.size(); ++i) {
    const auto distance = [&](size_t j) { return std::abs(first.time(j) - both.time(i)); };
    while (nearest + 1 < first.size() && distance(nearest + 1) <= distance(nearest)) ++nearest;
    const double weight = both.weight(i);
    if (weight <= 0 || !std::isfinite(first.value(nearest))) continue;
    pairs.first.push_back(first.value(nearest));
    pairs.second.push_back(both.value(i));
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

double correlation_in(const Pairs& standardised) {
  double sum = 0;
  for (size_t i = 0; i < standardised.first.size(); ++i)
    sum += standardised.weight[i] * standardised.first[i] * standardised.second[i];
  return sum / standardised.seconds;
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

// How far the samples lie from a rise's line, on average.
double swing_about(const Rise& rise, const Curve& curve) {
  const Period period = curve.period();
  const double middle = (period.from + period.to) / 2;
  double sum = 0;
  for (size_t i = 0; i < curve.size(); ++i) {
    const double line = (rise.from + rise.to) / 2 + rise.rate * (curve.time(i) - middle);
    if (curve.weight(i) > 0) sum += curve.weight(i) * std::abs(curve.value(i) - line);
  }
  return sum / curve.known_time();
}

// The period of `memory` without the last few samples, if the program was freeing memory in them.
Period before_teardown(const Curve& memory) {
  Period period = memory.period();
  const double earliest =
      period.to - std::clamp(kTeardownSeconds, period.length() * kLongestTeardown / 2,
                             period.length() * kLongestTeardown);
  float highest = 0;
  for (size_t i = memory.size(); i-- > 0 && memory.time(i) >= earliest;) {
    if (!(memory.value(i) > highest)) continue;
    highest = memory.value(i);
    period.to = memory.time(i);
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

// A library that comes long after the others, as for a plot at the end, is no part of starting.
double end_of_loading(const Curve& libraries_mib) {
  double end = libraries_mib.period().from;
  std::optional<double> loaded;
  for (size_t i = 0; i < libraries_mib.size(); ++i) {
    const float mib = libraries_mib.value(i);
    if (!std::isfinite(mib)) continue;
    if (!loaded || mib >= *loaded + kSmallestLibraryMib) {
      loaded = mib;
      end = libraries_mib.time(i);
    } else if (libraries_mib.time(i) - end > kLongestGapInLoading) {
      break;
    }
  }
  return end;
}

Pauses pauses_in(const Curve& curve, double level) {
  Pauses pauses;
  double length = 0;
  double samples = 0;
  const auto end_pause = [&] {
    pauses.last = std::min(length, samples) >= kShortestPause ? length : 0;
    pauses.time += pauses.last;
    pauses.longest = std::max(pauses.longest, pauses.last);
    length = samples = 0;
  };
  for (size_t i = 0; i < curve.size(); ++i) {
    if (curve.value(i) > level) {
      end_pause();
    } else if (curve.weight(i) > 0) {
      length += curve.weight(i);
      ++samples;
    }
  }
  end_pause();
  return pauses;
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
  const Rise rise{means.front(), means.back(),
                  mean_step * kRiseStretches / settled.period().length()};
  return rise.to - rise.from >= kRisePerSwing * swing_about(rise, settled) ? std::optional(rise)
                                                                           : std::nullopt;
}

double correlation_of(const Curve& util, const Curve& other_util) {
  if (util.size() == 0) return 0;
  Pairs pairs = pair_up(util, other_util);
  const bool vary = standardise(pairs.first, pairs, kLeastUtilSwing) &&
                    standardise(pairs.second, pairs, kLeastUtilSwing);
  return vary ? correlation_in(pairs) : 0;
}

std::optional<Alternation> alternation(const Curve& cpu, const Curve& util) {
  if (!cpu.is_timed() || !util.is_timed() || cpu.size() == 0) return std::nullopt;
  Pairs pairs = pair_up(cpu, util);
  if (!standardise(pairs.second, pairs, kLeastUtilSwing)) return std::nullopt;
  if (!standardise(pairs.first, pairs, kLeastCpuSwing)) return std::nullopt;

  const double correlation = correlation_in(pairs);
  // Neighbouring samples are not independent: two slow drifts often correlate by chance. So
  // Fisher's test is given the number of turns as the number of observations.
  const int turns = std::min(count_turns(pairs.first), count_turns(pairs.second));
  if (turns < kFewestTurns || correlation > kWeakestCorrelation) return std::nullopt;
  const double z_score = std::atanh(std::min(-correlation, 0.999)) * std::sqrt(turns - 3);
  if (z_score < kLeastZScore) return std::nullopt;
  return Alternation{correlation, 2 * pairs.seconds / turns};
}

}  // namespace muster::advice

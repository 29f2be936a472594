#include "advice/curve.h"

#include <algorithm>
#include <cmath>

namespace muster::advice {
namespace {

constexpr size_t kFewestKnown = 5;
// A step this many times as long as those on both sides of it is a break in the log.
constexpr double kBreakRatio = 20;

struct WeightedMean {
  double sum = 0;
  double weight = 0;

  void add(double value, double its_weight) {
    if (its_weight <= 0) return;
    sum += value * its_weight;
    weight += its_weight;
  }
};

}  // namespace

Curve::Curve(const std::vector<double>& time, const Samples& values)
    : time_(time),
      values_(values),
      last_(time.empty() ? values.size() : std::min(time.size(), values.size())) {}

Curve Curve::during(Period period) const {
  Curve part = *this;
  while (part.size() > 0 && time_of(part.first_) <= period.from) ++part.first_;
  while (part.size() > 0 && time_of(part.last_ - 1) > period.to) --part.last_;
  return part;
}

Period Curve::period() const {
  if (size() == 0) return {0, 0};
  return {time(0) - step_before(first_), time(size() - 1)};
}

double Curve::time_of(size_t sample) const {
  return is_timed() ? time_[sample] : static_cast<double>(sample + 1);
}

// Where there is no such step, as before the first sample, the nearest one stands in.
double Curve::step_before(size_t sample) const {
  if (time_.size() < 2) return 1;
  sample = std::clamp<size_t>(sample, 1, time_.size() - 1);
  return std::max(time_[sample] - time_[sample - 1], 0.0);
}

double Curve::usual_step_at(size_t sample) const {
  return std::max(step_before(sample > 0 ? sample - 1 : 0), step_before(sample + 1));
}

bool Curve::follows_break(size_t i) const {
  const double usual = usual_step_at(first_ + i);
  return usual > 0 && step_before(first_ + i) > kBreakRatio * usual;
}

double Curve::weight(size_t i) const {
  if (!std::isfinite(value(i))) return 0;
  return follows_break(i) ? usual_step_at(first_ + i) : step_before(first_ + i);
}

double Curve::known_time() const {
  double time = 0;
  for (size_t i = 0; i < size(); ++i) time += weight(i);
  return time;
}

size_t Curve::known_count() const {
  size_t count = 0;
  for (size_t i = 0; i < size(); ++i) count += std::isfinite(value(i)) ? 1 : 0;
  return count;
}

std::optional<double> Curve::mean() const {
  WeightedMean all;
  for (size_t i = 0; i < size(); ++i) all.add(value(i), weight(i));
  if (all.weight <= 0 || known_count() < kFewestKnown) return std::nullopt;
  return all.sum / all.weight;
}

std::optional<double> Curve::peak() const {
  if (known_count() < kFewestKnown) return std::nullopt;
  float highest = 0;
  for (size_t i = 0; i < size(); ++i) {
    if (std::isfinite(value(i))) highest = std::max(highest, value(i));
  }
  return highest;
}

std::vector<double> Curve::stretch_means(size_t count) const {
  const Period whole = period();
  if (!(whole.length() > 0)) return {};
  std::vector<WeightedMean> stretches(count);
  for (size_t i = 0; i < size(); ++i) {
    const double middle = time(i) - weight(i) / 2;
    const double share = std::clamp((middle - whole.from) / whole.length(), 0.0, 1.0);
    const auto stretch = static_cast<size_t>(share * static_cast<double>(count));
    stretches[std::min(stretch, count - 1)].add(value(i), weight(i));
  }
  std::vector<double> means;
  for (const WeightedMean& stretch : stretches) {
    if (stretch.weight > 0) means.push_back(stretch.sum / stretch.weight);
  }
  return means;
}

}  // namespace muster::advice

#include "worker/gpu_observation.h"

#include <algorithm>

namespace muster {
namespace {

constexpr Duration kPlateau = std::chrono::minutes(5);

bool is_growth(Bytes from, Bytes to) { return to.count > from.count + from.count / 50; }

}  // namespace

void GpuObservation::add(Bytes memory, std::optional<int> load, Instant now) {
  if (is_growth(peak_, memory)) last_growth_ = now;
  peak_ = std::max(peak_, memory);
  if (!load || memory == Bytes{}) return;
  load_sum_ += *load;
  ++load_samples_;
}

GpuProfile GpuObservation::profile() const {
  if (load_samples_ == 0) return {peak_};
  return {peak_, static_cast<int>((load_sum_ + load_samples_ / 2) / load_samples_)};
}

// A task that holds memory and does no work may still be loading its data.
bool GpuObservation::has_settled(Instant now) const {
  return peak_ > Bytes{} && now - last_growth_ > kPlateau && (load_sum_ > 0 || load_samples_ == 0);
}

bool GpuObservation::take_news(const GpuNeed& expected, Instant now) {
  const bool has_outgrown = expected.is_known() && is_growth(expected.peak, peak_);
  if (!is_growth(told_, peak_) || (!has_outgrown && !has_settled(now))) return false;
  told_ = peak_;
  return true;
}

}  // namespace muster

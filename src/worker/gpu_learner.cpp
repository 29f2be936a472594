#include "worker/gpu_learner.h"

#include <algorithm>
#include <utility>

#include "probe/gpu/profile_cache.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPlateau = 5min;

}  // namespace

void GpuObservation::add(Bytes memory, std::optional<int> load, Instant now) {
  if (memory.count > peak.count + peak.count / 50) last_growth = now;
  peak = std::max(peak, memory);
  if (!load || memory == Bytes{}) return;
  load_sum += *load;
  ++load_samples;
}

void GpuLearner::recall(uint64_t profile) {
  if (profile == 0 || !recalled_.insert(profile).second) return;
  if (const auto known = recall_profile(profile)) profiles_[profile] = *known;
}

bool GpuLearner::learn(uint64_t profile, const GpuObservation& seen, bool is_complete,
                       Instant now) {
  if (profile == 0 || seen.peak == Bytes{}) return false;
  // A task that holds memory and does no work may still be loading its data.
  const bool has_settled =
      now - seen.last_growth > kPlateau && (seen.load_sum > 0 || seen.load_samples == 0);
  const bool is_new = !profiles_.contains(profile);
  if (is_new && !is_complete && !has_settled) return false;

  GpuProfile& known = profiles_[profile];
  known.peak = std::max(known.peak, seen.peak);
  if (!is_complete && !has_settled) return false;
  if (seen.load_samples > 0 && (is_new || !known.load || is_complete)) {
    known.load = static_cast<int>((seen.load_sum + seen.load_samples / 2) / seen.load_samples);
  }
  GpuProfile& measured = measured_[profile];
  const GpuProfile updated{std::max(measured.peak, seen.peak), known.load};
  if (std::exchange(measured, updated) != updated) remember_profile(profile, updated);
  return is_new;
}

}  // namespace muster

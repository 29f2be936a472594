#include "worker/supervisor/attempt_meter.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "os/events.h"
#include "os/path.h"
#include "probe/usage/totals.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortTask = 500ms;
constexpr Duration kFirstSample = 1s;
constexpr size_t kMostRows = 2000;  // With 16 cards that is 1.3 MB.

}  // namespace

AttemptMeter::AttemptMeter(const Order& order)
    : order_(order), began_(os::now()), next_sample_(began_ + kShortTask) {
  if (order.attempt > 1) os::remove_file(os::join_path(order.dir, kTraceFile));
}

void AttemptMeter::sample_if_due() {
  if (os::now() < next_sample_) return;
  if (!sampler_) {
    const Allocation& allocation = order_.start.allocation;
    sampler_.emplace(Sampler::Options{::getpid(), began_, allocation.cards,
                                      allocation.request.gpu.is_whole(), kMostRows});
    sampler_->log().mirror_to(os::join_path(order_.dir, kTraceFile));
    next_sample_ = began_ + kFirstSample;
    return;
  }
  const Duration before = own_cpu_time();
  sampler_->sample();
  // One costly sample is ignored: it measured shared pages, which has a budget of its own.
  const Duration cost = own_cpu_time() - before;
  samples_.spent(std::min(cost, std::exchange(last_cost_, cost)));
  next_sample_ = samples_.next();
}

void AttemptMeter::finish(Outcome& outcome) const {
  Usage& usage = outcome.usage;
  const double seconds = std::max(to_seconds(outcome.at - order_.start.at), 1e-6);
  usage.set(Usage::kMeanCpus,
            (usage[Usage::kUserSeconds] + usage[Usage::kSystemSeconds]) / seconds);

  const Allocation& allocation = order_.start.allocation;
  const GpuRequest& gpu = allocation.request.gpu;
  if (sampler_) sampler_->add_to(usage, seconds);
  if (gpu.is_wanted()) {
    const double share = gpu.share > Share{} ? gpu.share.fraction() : 1;
    usage.set(Usage::kGpuHours,
              static_cast<double>(allocation.cards.size()) * share * seconds / 3600);
  }
  if (usage.has(Usage::kPeakMemory)) {
    outcome.peak_memory = Bytes{static_cast<int64_t>(usage[Usage::kPeakMemory] * (1 << 20))};
  }
}

}  // namespace muster

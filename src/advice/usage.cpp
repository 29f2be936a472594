#include "advice/usage.h"

#include <algorithm>
#include <cmath>

#include "advice/patterns.h"
#include "advice/wording.h"

namespace muster::advice {
namespace {

constexpr size_t kFewestSamples = 10;
constexpr double kUsualLoadingSeconds = 20;  // For a trace that does not show it.
constexpr double kIdleUtilOfShare = 0.1;     // A light load is the very reason to share a card.

// The utilisation of the busiest GPU, by which warm-up is told. Empty if none is known to work.
std::optional<Curve> leading_util(const Trace& trace) {
  std::optional<Curve> leader;
  double highest = kIdleUtil;
  for (const GpuTrace& gpu : trace.gpus) {
    const Curve util(gpu.time, gpu.util);
    const std::optional<double> mean = util.mean();
    if (gpu.includes_others || !mean || *mean < highest) continue;
    leader = util;
    highest = *mean;
  }
  return leader;
}

bool has_enough(const Trace& trace) {
  const HostTrace& host = trace.host;
  return is_enough({host.time, host.cpu}) || is_enough({host.time, host.memory_mib}) ||
         std::ranges::any_of(trace.gpus, [](const GpuTrace& gpu) {
           return is_enough({gpu.time, gpu.util}) || is_enough({gpu.time, gpu.memory_mib});
         });
}

HostUsage host_usage(const HostTrace& host, Period period) {
  const auto curve = [&](const Samples& values) { return Curve(host.time, values).during(period); };
  return {.cpu = curve(host.cpu),
          .busiest_process = curve(host.busiest_process),
          .io_wait = curve(host.io_wait),
          .ready_threads = curve(host.ready_threads),
          .memory_mib = curve(host.memory_mib),
          .read = curve(host.read),
          .written = curve(host.written),
          .output = curve(host.output)};
}

GpuUsage gpu_usage(const GpuTrace& gpu, Period period, double idle_util) {
  const auto curve = [&](const Samples& values) { return Curve(gpu.time, values).during(period); };
  GpuUsage usage{.index = gpu.index,
                 .util = curve(gpu.util),
                 .memory_mib = curve(gpu.memory_mib),
                 .throttled = curve(gpu.throttled),
                 .peak_mib = Curve(gpu.time, gpu.memory_mib).peak(),
                 .peak_percent = Curve(gpu.time, gpu.memory_percent).peak()};
  if (gpu.total_mib > 0) usage.total_mib = gpu.total_mib;
  usage.mean_util = usage.util.mean();
  // A card that worked at another time than the busiest one was not idle.
  usage.is_idle = usage.mean_util && *usage.mean_util < idle_util &&
                  Curve(gpu.time, gpu.util).mean() < idle_util;
  // The whole card's figure tells of the program only if nobody at all used the card.
  if (gpu.includes_others && !usage.is_idle) {
    usage.util = {};
    usage.mean_util.reset();
  }
  if (gpu.includes_others) usage.memory_mib = {};  // The card's peak still bounds the program's.
  return usage;
}

}  // namespace

bool is_enough(const Curve& curve) {
  return curve.known_count() >= kFewestSamples &&
         (!curve.is_timed() || std::round(curve.period().length()) >= kFewestSeconds);
}

double HostUsage::crowding() const {
  const std::optional<double> got = cpu.mean();
  const std::optional<double> wanted = ready_threads.mean();
  return got > 0 && wanted > got ? *wanted / *got : 1;
}

bool Usage::shares_cards() const {
  const std::optional<Request>& request = circumstances.request;
  return request && request->gpu.is_wanted() && !request->gpu.is_whole();
}

std::vector<const GpuUsage*> Usage::working_gpus() const {
  std::vector<const GpuUsage*> working;
  for (const GpuUsage& gpu : gpus) {
    if (gpu.is_working()) working.push_back(&gpu);
  }
  return working;
}

std::optional<Prize> sooner_by(const Usage& usage, const Curve& curve, double factor) {
  if (!usage.seconds || !curve.is_timed()) return std::nullopt;
  const double slow = std::min(curve.known_time(), *usage.seconds);
  return Prize{.seconds = *usage.seconds, .possible = *usage.seconds - slow + slow / factor};
}

Usage usage_of(const Trace& trace, const Circumstances& circumstances) {
  Usage usage{.circumstances = circumstances, .is_too_short = !has_enough(trace)};
  usage.seconds = length_of(trace);
  const HostTrace& host = trace.host;
  usage.loaded_at = host.libraries_mib.empty() ? kUsualLoadingSeconds
                                               : end_of_loading({host.time, host.libraries_mib});
  if (usage.is_too_short) return usage;

  Period working;
  Period host_working;
  if (const Period loaded{.from = usage.loaded_at};
      !host.libraries_mib.empty() && is_enough(Curve(host.time, host.cpu).during(loaded)))
    host_working = loaded;
  if (const std::optional<Curve> leader = leading_util(trace)) {
    working = working_period(*leader);
    usage.is_too_short = !is_enough(leader->during(working));
    if (leader->is_timed()) {
      const Period whole = leader->period();
      const double seconds = working.from - whole.from;
      usage.warm_up = {seconds, seconds / whole.length()};
      host_working = working;
    }
  }

  const double idle_util = usage.shares_cards() ? kIdleUtilOfShare : kIdleUtil;
  for (const GpuTrace& gpu : trace.gpus) usage.gpus.push_back(gpu_usage(gpu, working, idle_util));
  const TraceContext& context = circumstances.context;
  if (context.is_launcher()) {
    // The work may have waited in a queue, or have gone to another host's cards.
    usage.warm_up = {};
    std::erase_if(usage.gpus, [](const GpuUsage& gpu) { return gpu.is_idle; });
  } else {
    usage.host = host_usage(host, host_working);
    usage.host_with_warm_up = host_usage(host, {});
  }
  return usage;
}

}  // namespace muster::advice

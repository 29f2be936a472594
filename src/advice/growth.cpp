#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "advice/patterns.h"
#include "advice/rules.h"
#include "advice/wording.h"

namespace muster::advice {
namespace {

constexpr double kLeastGrowth = 0.05;
constexpr double kLeastGrowthMib = 64;

std::optional<Finding> growth_of(const Usage& usage, const Curve& whole, const std::string& name,
                                 std::optional<double> limit_mib) {
  const Curve memory = whole.during({.from = usage.loaded_at});
  if (!is_enough(memory)) return std::nullopt;
  const std::optional<Rise> rise = steady_rise(memory);
  if (!rise || rise->to - rise->from < std::max(kLeastGrowth * rise->from, kLeastGrowthMib)) {
    return std::nullopt;
  }
  std::string evidence = fmt::format("grew steadily from {} to {} of {}", size_text(rise->from),
                                     size_text(rise->to), name);
  if (memory.is_timed()) {
    evidence += fmt::format(", by {} a minute", size_text(rise->rate * 60));
    const double peak = memory.peak().value_or(rise->to);
    if (limit_mib > peak) {
      evidence += fmt::format(", and was {} from reaching {}",
                              time_text((*limit_mib - peak) / rise->rate), size_text(*limit_mib));
    }
  }
  return Finding{
      .id = "memory_growth",
      .evidence = evidence,
      .advice =
          "look for something kept from every step, such as a list of tensors; if it is a "
          "cache that fills, the growth ends after the first epoch",
      .severity = 0.4 + 0.5 * (1 - rise->from / rise->to)};
}

}  // namespace

std::vector<Finding> memory_growth(const Usage& usage) {
  std::optional<double> reserved_mib;
  if (const std::optional<Request>& request = usage.circumstances.request) {
    reserved_mib = static_cast<double>(request->memory.mebibytes());
  }
  std::vector<Finding> findings;
  if (auto finding = growth_of(usage, usage.host.memory_mib, "memory", reserved_mib)) {
    findings.push_back(std::move(*finding));
  }
  // A leak in data-parallel code shows on every card; the worst one speaks for all.
  std::optional<Finding> worst;
  for (const GpuUsage& gpu : usage.gpus) {
    auto finding =
        growth_of(usage, gpu.memory_mib, fmt::format("GPU {}'s memory", gpu.index), gpu.total_mib);
    if (!finding || (worst && worst->severity >= finding->severity)) continue;
    worst = std::move(finding);
    worst->gpu = gpu.index;
  }
  if (worst) findings.push_back(std::move(*worst));
  return findings;
}

}  // namespace muster::advice

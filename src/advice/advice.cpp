#include "advice/advice.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "advice/rules.h"
#include "advice/usage.h"

namespace muster {
namespace {

using Findings = std::vector<Finding>;

void add(Findings& findings, const Findings& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

void add(Findings& findings, const std::optional<Finding>& finding) {
  if (finding) findings.push_back(*finding);
}

bool has(const Findings& findings, std::string_view id) {
  return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.id == id; });
}

// One cause gives one finding: a rule is passed over where an earlier one explains what it sees.
Findings judge_work(const advice::Usage& usage) {
  Findings findings;
  add(findings, idle_gpus(usage));
  add(findings, throttled_gpus(usage));
  add(findings, stragglers(usage));
  add(findings, memory_growth(usage));
  add(findings, too_many_threads(usage));
  if (!has(findings, "straggler_gpu")) {
    if (!has(findings, "memory_growth")) add(findings, memory_imbalance(usage));
    if (!has(findings, "throttled")) add(findings, bottleneck(usage));
  }
  // The cure for these findings would put the spare cores to work.
  const bool may_need_cores =
      std::ranges::any_of(std::array{"cpu_bound", "io_bound", "alternating", "waiting"},
                          [&](std::string_view id) { return has(findings, id); });
  // There is no telling how much memory a leak will come to need.
  if (!has(findings, "memory_growth")) add(findings, over_requested(usage, !may_need_cores));
  return findings;
}

std::vector<std::string> caveats_of(const Trace& trace, const advice::Usage& usage) {
  std::vector<std::string> caveats;
  if (usage.circumstances.context.is_launcher()) {
    caveats.emplace_back(
        "worked through srun, docker or the like: what ran behind that was not measured, and "
        "idleness here is not judged");
  }
  if (std::ranges::any_of(trace.gpus, &GpuTrace::includes_others)) {
    caveats.emplace_back("has only a whole shared card's figures, which are not judged");
  }
  if (was_crowded(usage)) {
    caveats.emplace_back(
        "waited for a CPU for over a third of the time, while other programs had them");
  }
  return caveats;
}

}  // namespace

Advice advise(const Trace& trace, const Circumstances& circumstances) {
  const advice::Usage usage = advice::usage_of(trace, circumstances);
  Findings findings;
  add(findings, hang(usage));
  // A hang spoils the means that the other rules go by.
  if (findings.empty() && !usage.is_too_short) findings = judge_work(usage);
  // These count however little work there was.
  add(findings, slow_start(usage));
  add(findings, beyond_reservation(usage, {.cpus = !has(findings, "too_many_threads"),
                                           .memory = !has(findings, "memory_growth")}));

  for (Finding& finding : findings) finding.severity = std::clamp(finding.severity, 0.0, 1.0);
  std::ranges::stable_sort(findings, std::ranges::greater{}, &Finding::severity);
  return {.is_too_short = usage.is_too_short && findings.empty(),
          .findings = std::move(findings),
          .caveats = caveats_of(trace, usage)};
}

}  // namespace muster

#include "advice/advice.h"

#include <algorithm>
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
  if (!has(findings, "straggler_gpu")) {
    if (!has(findings, "memory_growth")) add(findings, memory_imbalance(usage));
    if (!has(findings, "throttled")) add(findings, bottleneck(usage));
  }
  // The cure for these findings would put the spare cores to work.
  const bool may_need_cores =
      has(findings, "cpu_bound") || has(findings, "io_bound") || has(findings, "alternating");
  // There is no telling how much memory a leak will come to need.
  if (!has(findings, "memory_growth")) add(findings, over_requested(usage, !may_need_cores));
  return findings;
}

std::vector<std::string> caveats_of(const Trace& trace, const advice::Usage& usage,
                                    const Findings& findings) {
  std::vector<std::string> caveats;
  if (usage.circumstances.context.is_launcher()) {
    caveats.emplace_back(
        "worked through srun, docker or the like: what ran behind that was not measured, and "
        "idleness here is not judged");
  }
  if (std::ranges::any_of(trace.gpus, &GpuTrace::includes_others)) {
    caveats.emplace_back("has only a whole shared card's figures, which are not judged");
  }
  if (!usage.is_too_short && findings.empty()) {
    if (auto caveat = unexplained_underuse(usage)) caveats.push_back(std::move(*caveat));
  }
  return caveats;
}

}  // namespace

Advice advise(const Trace& trace, const Circumstances& circumstances) {
  const advice::Usage usage = advice::usage_of(trace, circumstances);
  Findings findings = usage.is_too_short ? Findings{} : judge_work(usage);
  add(findings, slow_start(usage));  // A slow start counts however little work followed.

  for (Finding& finding : findings) finding.severity = std::clamp(finding.severity, 0.0, 1.0);
  std::ranges::stable_sort(findings, std::ranges::greater{}, &Finding::severity);
  std::vector<std::string> caveats = caveats_of(trace, usage, findings);
  return {.is_too_short = usage.is_too_short && findings.empty(),
          .findings = std::move(findings),
          .caveats = std::move(caveats)};
}

}  // namespace muster

// The parts of pages, as HTML. Each is empty where there is nothing to say. Private to this module.
#pragma once

#include <array>
#include <span>
#include <string>

#include "view/page/pages.h"

namespace muster::page {

struct UsageColumn {
  Usage::Figure figure;
  std::string_view heading;
  int decimals;
};

inline constexpr std::array<UsageColumn, 5> kUsageColumns = {
    {{Usage::kMeanCpus, "CPU [cores]", 2},
     {Usage::kPeakMemory, "memory [MiB]", 0},
     {Usage::kGpuUtil, "GPU load [%]", 0},
     {Usage::kPeakGpuMemory, "GPU memory [MiB]", 0},
     {Usage::kGpuEnergy, "GPU energy [Wh]", 2}}};

std::string outcome_section(const RunContent& run, std::span<const Sweep> sweeps, Timestamp now);
std::string activity_section(const RunActivity& activity, Timestamp now);
std::string search_section(const RunContent& run, Page& page);  // The page keeps its figures.
std::string failures_section(std::span<const TaskFailure> task_failures);
std::string usage_section(const RunHistory& history, const TraceReader& read);
std::string provenance_section(const RunHistory& history);
std::string attempt_section(const Attempt& attempt,
                            const RunHistory& history);  // Without its logs.

// Whether a log of the task is a link to something outside the run's folder.
bool has_log_outside(const std::string& run_dir, const std::string& task_dir);

std::string finding_card(std::string_view subject, const Finding& finding);

std::string seconds_text(const Attempt& attempt);  // "-" for an attempt that has not ended.

}  // namespace muster::page

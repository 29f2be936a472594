// A log is of a machine's cards, and not of one program. This finds the jobs in it.
#pragma once

#include <optional>
#include <vector>

#include "advice/curve.h"
#include "model/trace.h"

namespace muster::advice {

// Some of one card's samples.
struct Stay {
  const GpuTrace* gpu = nullptr;
  size_t first = 0;
  size_t last = 0;  // One past.
  Period period;
};

// The stays, one on each card, that seem to be of one program.
using JobStays = std::vector<Stay>;

// The time in which a card had no job.
struct EmptyTime {
  int gpu = 0;
  double share = 0;
  std::optional<double> seconds;
  // The log has neither memory nor processes, so a job that only waited looks the same.
  bool is_by_load_alone = false;
};

struct LogJobs {
  std::vector<JobStays> jobs;    // In the order of their starts. They point into the log.
  std::vector<EmptyTime> empty;  // For each card that has any.
};

LogJobs split_into_jobs(const Trace& log);

Trace trace_of(const JobStays& job);  // Its times count from its own start.

}  // namespace muster::advice

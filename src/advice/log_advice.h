// The advice on a log of a machine's cards: on each job in it, and on the time between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advice/advice.h"
#include "advice/jobs.h"

namespace muster {

struct LoggedJob {
  int number = 0;  // From 1.
  std::vector<int> gpus;
  std::optional<advice::Period> period;  // Empty in a log without times.
  double mean_util = 0;                  // NaN is unknown.
  double peak_mib = 0;
  Advice advice;
};

// A finding with its subject, for people to read.
struct Remark {
  std::string subject;  // "the job", "job 3 (GPU 1)"
  Finding finding;
};

struct LogAdvice {
  std::vector<LoggedJob> jobs;
  std::vector<advice::EmptyTime> empty;
  std::vector<Finding> of_cards;  // Findings that are no single job's.

  bool is_too_short() const;
  // Each job's findings. Where those are many, like ones are given once.
  std::vector<Remark> remarks() const;
  std::vector<std::string> empty_times() const;  // In sentences.
  std::vector<std::string> caveats() const;
};

// A trace that has a host's figures is of one program. Any other is split into jobs.
LogAdvice advise_on_log(const Trace& trace, const TraceContext& context);

LogAdvice as_one_job(const Trace& trace, Advice advice);

}  // namespace muster

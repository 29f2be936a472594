// Says why a program was slow or wasteful, from its trace. Sees no clock, file or process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/resources.h"
#include "model/trace.h"
#include "model/trace_context.h"

namespace muster {

struct Circumstances {
  std::optional<Request> request;  // What the program had reserved, if it was a task.
  TraceContext context;
};

// The evidence reads on from a subject: "train" + " used 22% of its GPU and 3.1 of 24 GiB".
struct Finding {
  std::string id;
  std::optional<int> gpu;  // GpuTrace::index
  std::string evidence;    // Starts with a verb in the past tense, and gives numbers.
  std::string advice;      // One thing to do; where possible the line to change.
  double severity = 0;     // 0 to 1. Of like findings in a sweep, the median one is shown.
};

struct Advice {
  bool is_too_short = false;      // If the trace is too short to judge, there are no findings.
  std::vector<Finding> findings;  // The gravest first.
  // What could not be judged, and why. Each reads on from a subject, as evidence does.
  std::vector<std::string> caveats;
};

Advice advise(const Trace& trace, const Circumstances& circumstances);

}  // namespace muster

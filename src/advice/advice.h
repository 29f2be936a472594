// Says why a program was slow or wasteful, from its trace. Sees no clock, file or process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advice/prize.h"
#include "model/resources.h"
#include "model/trace.h"
#include "model/trace_context.h"

namespace muster {

enum class Fate : uint8_t {
  kOpen,  // The program still runs, has failed by itself, or nothing is known of its end.
  kSucceeded,
  kCutOff,  // By a limit, or by its user.
};

struct Circumstances {
  std::optional<Request> request;  // What the program had reserved, if it was a task.
  TraceContext context;
  Fate fate = Fate::kOpen;
  int cpu_share = 0;               // As in Allocation.
  std::optional<double> peak_mib;  // Of its memory, if more is known of that than the trace has.
};

// The evidence reads on from a subject: "train" + " used 22% of its GPU and 3.1 of 24 GiB".
struct Finding {
  std::string id;
  std::optional<int> gpu;  // GpuTrace::index
  std::string evidence;    // Starts with a verb in the past tense, and gives numbers.
  // What to do; where possible the line to change. If two causes fit: both, and how to tell.
  std::string advice;
  double severity = 0;  // 0 to 1. Of like findings in a sweep, the median one is shown.
  std::optional<Prize> prize;

  std::string prize_text() const { return prize ? prize->text() : ""; }
};

struct Advice {
  bool is_too_short = false;      // Too short to judge, and so without findings.
  std::vector<Finding> findings;  // The gravest first.
  // What could not be judged, and why. Each reads on from a subject, as evidence does.
  std::vector<std::string> caveats;
};

Advice advise(const Trace& trace, const Circumstances& circumstances);

}  // namespace muster

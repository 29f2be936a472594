// A trace made ready for the rules: warm-up set aside, and what is not the program's own left out.
#pragma once

#include <optional>
#include <vector>

#include "advice/advice.h"
#include "advice/curve.h"

namespace muster::advice {

struct GpuUsage {
  int index = 0;
  Curve util, memory_mib, throttled;  // `util` has no samples if it was not the program's own.
  std::optional<double> mean_util;
  std::optional<double> peak_mib;  // Includes warm-up, which has to fit too.
  std::optional<double> total_mib;
  bool is_idle = false;

  bool is_working() const { return mean_util && !is_idle; }
};

// No curve has samples if the program was only a launcher.
struct HostUsage {
  Curve cpu, busiest_process, io_wait, memory_mib, read, written;
};

// The time before the busiest GPU got to work.
struct WarmUp {
  double seconds = 0;
  double share = 0;  // Of the whole trace.
};

// Points into the trace, which must outlive it.
struct Usage {
  Circumstances circumstances;
  std::vector<GpuUsage> gpus;
  HostUsage host;
  HostUsage host_with_warm_up;
  WarmUp warm_up;             // Zero if the log has no times.
  bool is_too_short = false;  // Too little is left once warm-up is set aside.

  // Whether the program asked for only a part of a card, and so is not expected to fill it.
  bool shares_cards() const;
  std::vector<const GpuUsage*> working_gpus() const;
};

Usage usage_of(const Trace& trace, const Circumstances& circumstances);

}  // namespace muster::advice

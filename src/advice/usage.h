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
  std::optional<double> peak_percent;  // Of its memory, from a log that gives no sizes.
  bool is_idle = false;

  bool is_working() const { return mean_util && !is_idle; }
};

// No curve has samples if the program was only a launcher.
struct HostUsage {
  Curve cpu, busiest_process, io_wait, ready_threads, memory_mib, read, written, output;

  // By how much the program would have been busier, had it never waited for a CPU. At least 1.
  double crowding() const;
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
  HostUsage host;  // Without a GPU to go by, warm-up is the time in which libraries load.
  HostUsage host_with_warm_up;
  double loaded_at = 0;           // Until then, memory grows as libraries load.
  std::optional<double> seconds;  // The whole trace's length.
  WarmUp warm_up;                 // Zero if the log has no times.
  bool is_too_short = false;      // Too little is left once warm-up is set aside.

  // Whether the program asked for only a part of a card, and so is not expected to fill it.
  bool shares_cards() const;
  std::vector<const GpuUsage*> working_gpus() const;
};

inline constexpr double kFewestSeconds = 10;  // For anything to be judged.
inline constexpr double kIdleUtil = 2;
inline constexpr double kBusyUtil = 75;

bool is_enough(const Curve& curve);  // To be judged.

Usage usage_of(const Trace& trace, const Circumstances& circumstances);

// For work over the time of `curve` that could go `factor` times as fast. Empty without times.
std::optional<Prize> sooner_by(const Usage& usage, const Curve& curve, double factor);

}  // namespace muster::advice

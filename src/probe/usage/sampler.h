// Measures one running command, sample by sample.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/usage.h"
#include "probe/usage/gpu_meter.h"
#include "probe/usage/quiet_clock.h"
#include "probe/usage/thread_meter.h"
#include "probe/usage/tree_meter.h"
#include "probe/usage/usage_log.h"

namespace muster {

class Sampler {
 public:
  struct Options {
    pid_t root = 0;  // As for TreeMeter.
    Instant began;   // When the command began. Samples cover the time from now on.
    std::vector<std::string> cards;
    bool owns_cards = false;
    size_t most_rows = 0;
    bool may_use_any_card = false;  // Work on those counts as activity, but is not logged.
  };

  explicit Sampler(const Options& options);

  void sample();
  // For a command that was free to use any card: drops the cards it left alone, and counts them.
  int drop_unused_cards();

  UsageLog& log() { return log_; }
  const TreeCounters& counters() const { return counters_; }
  const Activity& activity() const { return activity_; }  // Between the last two samples.

  // Adds what only sampling can tell, for a command that has run for `seconds`.
  void add_to(Usage& usage, double seconds) const;

 private:
  struct Traffic {
    double received = NAN;
    double sent = NAN;
  };
  static Traffic read_traffic();
  void add_threads(const TreeReading& reading, UsageRow& row);
  bool uses_any_card(const TreeReading& reading);

  Instant began_;
  Instant sampled_;
  TreeMeter tree_;
  ThreadMeter threads_;
  std::optional<GpuMeter> gpus_;
  bool may_use_any_card_;
  std::optional<GpuMeter> all_gpus_;  // Once the command has been idle otherwise.
  UsageLog log_;
  TreeCounters counters_;
  TreeEffort effort_;
  Activity activity_;
  Traffic traffic_;
  int most_cpus_;    // What this process may use.
  int usable_cpus_;  // What the command has kept of that, when it was last seen to run.
};

}  // namespace muster

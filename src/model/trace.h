// What a program used over time, whether Muster measured it or read it from someone's log.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace muster {

// One value for each sample: empty if it was never measured, and NaN where one sample lacks it.
using Samples = std::vector<float>;

struct HostTrace {
  std::vector<double> time;  // Seconds since the start. The steps may be uneven.
  Samples cpu;               // Cores kept busy, user and system together.
  Samples busiest_process;   // Cores kept busy by the busiest process.
  Samples io_wait;           // How many processes were waiting for a disk.
  Samples ready_threads;     // How many threads were running, or waiting for a CPU.
  Samples memory_mib;
  Samples libraries_mib;   // The code that its largest program had loaded.
  Samples read, written;   // Bytes a second, from and to storage.
  Samples output;          // Bytes a second, to any file, pipe or terminal.
  Samples received, sent;  // Bytes a second.
};

struct GpuTrace {
  int index = 0;
  size_t sample_count = 0;
  std::vector<double> time;  // As in HostTrace. Empty for a log without times.
  Samples util;              // Percent.
  Samples memory_mib;
  Samples memory_percent;  // How full the card was, in a log that gives no sizes.
  Samples power_watts;
  Samples throttled;  // The share of the sample, 0 to 1, in which heat or hardware slowed the card.
  Samples programs;   // How many processes computed on the card, in a log that is a list of them.
  std::optional<double> total_mib;
  bool includes_others = false;  // The card was shared, and `util` is the whole card's.
};

struct Trace {
  HostTrace host;
  std::vector<GpuTrace> gpus;
};

}  // namespace muster

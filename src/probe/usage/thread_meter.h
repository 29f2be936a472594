// Looks at each thread of a tree of processes, as often as that is cheap.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>

#include "base/units.h"
#include "os/process_table.h"
#include "os/throttle.h"

namespace muster {

struct ThreadReading {
  int ready = 0;  // Threads that run, or wait for a CPU.
  // How many CPUs the processes with such threads may use, if there are any.
  std::optional<int> allowed_cpus;
  std::optional<Bytes> libraries;  // The code that the largest process has loaded.
};

class ThreadMeter {
 public:
  // Empty while the last reading has not been paid for.
  std::optional<ThreadReading> read(std::span<const os::ProcessStat> processes);

 private:
  os::Throttle throttle_{1000};
};

}  // namespace muster

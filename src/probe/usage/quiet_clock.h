// How long a task has shown no sign of work. Sees only samples: no clock, file or process.
#pragma once

#include "base/units.h"

namespace muster {

// What a task has done between two samples.
struct Activity {
  Duration length{};
  double cpu_seconds = 0;
  int processes = 0;
  bool has_moved_data = false;  // It has written anything, or read from a disk.
  bool has_used_gpu = false;
  bool is_runnable = false;  // A process runs, or waits for a CPU, at the moment of the sample.
  bool is_suspended = false;

  // Whether this sample alone shows work. One moment at which a process is runnable does not.
  bool shows_work() const;
};

// Whether so many calls of write() with so many bytes in all carry data. Idle threads wake each
// other with one byte through a pipe, or with eight through an eventfd.
constexpr bool carries_data(int64_t calls, int64_t bytes) {
  return bytes > 0 && bytes != calls && bytes != 8 * calls;
}

class QuietClock {
 public:
  // `span` is the shortest quiet time that matters. The longer it is, the more it takes for one
  // burst of CPU time to count as work.
  explicit QuietClock(Duration span);

  // `planned` is how long the time between the samples should have been.
  void add(const Activity& activity, Duration planned);
  void note_work();

  Duration quiet_time() const { return quiet_time_; }

 private:
  double least_burst_;
  double burst_ = 0;  // CPU seconds beyond what idle threads would have taken.
  int runnable_samples_ = 0;
  Duration quiet_time_{};
};

}  // namespace muster

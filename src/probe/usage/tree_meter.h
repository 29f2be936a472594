// Reads what a tree of processes has used, cheaply enough to do it every second.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/units.h"
#include "os/process_table.h"
#include "os/throttle.h"

namespace muster {

// Counters since the meter was made. They include processes that have ended and been waited for.
struct TreeCounters {
  double user_seconds = 0;
  double system_seconds = 0;
  double read_bytes = 0;  // From and to storage: not what the page cache or a pipe served.
  double written_bytes = 0;
};

// The counters that show whether a tree is at work. They leave out this process, W&B's service and
// torchrun's agent, which go on writing records and heartbeats while their task hangs.
struct TreeEffort {
  Duration cpu_time{};
  int64_t write_calls = 0;  // To anything, pipes included.
  int64_t written_bytes = 0;
  int64_t storage_bytes = 0;  // Both ways.
  int runnable = 0;           // Processes.
  int suspended = 0;
};

struct TreeReading {
  TreeCounters counters;
  TreeEffort effort;
  double busiest_seconds = 0;  // The most CPU time that one process took since the last reading.
  int waiting_for_disk = 0;
  Bytes memory;               // Pages that the tree's processes share count once.
  bool has_launcher = false;  // A process such as srun or docker works outside the tree.
  std::set<pid_t> pids;
  std::vector<os::ProcessStat> processes;
};

class TreeMeter {
 public:
  // If `root` is this process, only its descendants count.
  explicit TreeMeter(pid_t root);

  TreeReading read();

 private:
  struct Member {
    pid_t pid = 0;
    uint64_t started = 0;
    std::string name;
    bool is_launcher = false;
    double own_seconds = 0;
    Bytes resident;
    std::optional<Bytes> shared;  // The part of `resident` that is put down to others.
    Bytes mapped;                 // The part of `resident` that is files or shared memory.
    Bytes mapped_when_measured;
  };

  void find_new_members();
  bool read_member(Member& member, TreeReading& reading);
  void measure_sharing();
  Bytes memory() const;

  pid_t root_;
  std::vector<Member> members_;  // Parents come before their children.
  std::set<pid_t> strangers_;
  std::string last_pid_;
  int quiet_readings_ = 0;
  // Finding out which pages are shared walks the page tables, which can take a tenth of a second.
  os::Throttle sharing_throttle_{1000, std::chrono::seconds(2)};
  TreeCounters start_;
  TreeCounters latest_;
};

}  // namespace muster

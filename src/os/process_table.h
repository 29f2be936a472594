// Other processes, named so that a recycled pid is never taken for its earlier owner.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/units.h"

namespace muster::os {

// A machine, a boot and a pid namespace: the scope within which a pid names one process.
struct Host {
  std::string name;
  std::string boot;       // Changes at every restart. Containers share it with their host.
  std::string pid_space;  // Differs between containers.

  static const Host& here();
  bool shares_pids_with(const Host& other) const {
    return boot == other.boot && pid_space == other.pid_space;
  }
  bool is_later_boot_of(const Host& other) const {
    return name == other.name && boot != other.boot;
  }
};

struct Process {
  pid_t pid = 0;
  uint64_t started = 0;  // Clock ticks since boot.
  pid_t parent = 0;
};

// What /proc/PID/stat says.
struct ProcessStat {
  Process process;
  std::string name;
  char state = 'R';
  bool is_fork = false;  // The process still runs its parent's program.
  int64_t threads = 0;
  Duration user{};
  Duration system{};
  Duration children_user{};  // Of the children that the process has waited for.
  Duration children_system{};
  Bytes resident;
};

std::optional<ProcessStat> stat_of(pid_t pid);

struct Thread {
  pid_t id = 0;
  char state = 'R';
};
std::vector<Thread> threads_of(const ProcessStat& process);

// The number after `key` in a file of /proc that has "key: number" lines.
std::optional<int64_t> proc_entry(std::string_view text, std::string_view key);

// Nothing for a process that has ended, even if it has not been reaped.
std::optional<Process> find_process(pid_t pid);
std::vector<Process> all_processes();
bool is_alive(const Process& process);

// `roots` and all that descends from them.
std::vector<Process> with_descendants(std::span<const Process> all, std::vector<Process> roots);
std::vector<Process> own_descendants();  // Parents come before their children.

// Does nothing if the pid has passed to another process.
void send_signal(const Process& process, int signal);

enum class SignalHandling {
  kNone,
  kAsked,  // The process has a handler, or has blocked the signal in order to wait for it.
  // A shell that may catch the signal without a trap for it. A shell catches SIGINT while it waits,
  // and every fatal signal once it has an EXIT trap, and passes neither on.
  kPerhapsUnasked,
};
SignalHandling handling_of(const Process& process, int signal);

// "ada (python, pid 4711)", as far as that can be told.
std::string describe_process(pid_t pid);

std::string signal_name(int signal);                     // "SIGKILL"
std::optional<int> parse_signal(std::string_view name);  // "USR1" or "SIGUSR1", in any case.

}  // namespace muster::os

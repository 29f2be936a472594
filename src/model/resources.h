// What tasks ask for, and what they are given.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/gpu.h"

namespace muster {

struct Request {
  int cpus = 1;  // On each node, for all of its ranks together.
  Bytes memory;
  int ports = 0;
  bool exclusive = false;
  GpuRequest gpu;
  int nodes = 0;  // Zero where it is not said, which means one.
  int ranks = 0;  // On each node. Zero where it is not said, which means one.

  int cpus_per_rank() const { return ranks > 0 ? cpus / ranks : cpus; }
};

// How many threads a task is told to compute with.
enum class Threads : uint8_t {
  kUntouched,  // Its format, or the user, sees to that.
  kReserved,   // One for each CPU that it reserves.
  kShare,      // Its share of the machine, since it does not say how many CPUs it needs.
};

// What one attempt holds while it runs.
struct Allocation {
  Request request;
  int first_port = 0;
  std::vector<std::string> cards;  // By Card::id.
  int cpu_share = 0;  // The CPUs that a task may keep busy which does not say how many it needs.

  int granted_cpus() const { return std::max(request.cpus, cpu_share); }
};

// Whether a task that keeps so many cores busy takes clearly more than it was granted.
constexpr bool is_beyond(double busy_cores, int granted) {
  return busy_cores > granted * 1.25 + 0.25;
}

// All of an allocation but its cards, as named numbers: the form in which it is stored. Those that
// are zero are left out, and `number_of` gives zero for them.
void for_each_number(const Allocation& allocation,
                     const std::function<void(std::string_view name, int64_t number)>& visit);
Allocation allocation_from(const std::function<int64_t(std::string_view name)>& number_of);

// What a run may use at once. No value means no limit.
struct Capacity {
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<int> tasks;
  std::vector<Card> cards;  // Looked for only if some task wants one.
  std::string why_no_cards;
  int nodes = 1;  // The most that one task can have.
  std::string hint_for_more_nodes;
  int machine_cpus = 0;  // What there really is, whatever `cpus` says. Zero if that is unknown.

  // The title of the system that queues the tasks and finds room for them. Empty if Muster does.
  std::string queue;
  bool delegates_limits = false;  // The queue also keeps to `tasks` and to max_parallel.

  bool is_queue() const { return !queue.empty(); }
};

}  // namespace muster

// Tells tasks how many threads to compute with.
//
// Only OMP_NUM_THREADS is set. MKL and OpenBLAS go by it too, but prefer variables of their own. So
// setting those would overrule a user who sets OMP_NUM_THREADS where Muster cannot see it, as in a
// script.
#pragma once

#include <optional>
#include <string>

#include "worker/supervisor/order.h"

namespace muster {

class ThreadCounts {
 public:
  struct Inherited {
    std::optional<std::string> count;  // OMP_NUM_THREADS
    std::optional<std::string> mark;   // The same, if Muster has set that for a task.
  };

  ThreadCounts();  // Goes by this process's affinity mask and environment.
  ThreadCounts(int allowed_cpus, const Inherited& inherited);

  // Leaves alone what the user has set. `cpu_share` is as in Allocation.
  void add_variables(Order& order, int cpu_share) const;

 private:
  std::optional<int> count_for(const Order& order, int cpu_share) const;

  int allowed_cpus_;
  std::optional<std::string> users_own_;
  std::optional<int64_t> of_parent_task_;  // If a task has started this run.
};

}  // namespace muster

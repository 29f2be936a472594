#include "places/cluster/job/node_executor.h"

#include <algorithm>

#include <fmt/core.h>

#include "os/limits.h"

namespace muster {

Capacity capacity_of(const Cluster& cluster, const Request& asked, const mail::Terms& terms) {
  const bool has_asked = asked.memory > Bytes{} && !asked.exclusive;
  const Bytes memory = cluster.own_memory().value_or(has_asked ? asked.memory : Bytes{INT64_MAX});
  const int cpus = cluster.own_cpus().value_or(asked.cpus);
  return {.cpus = terms.cpus.value_or(cpus),
          .memory = terms.memory.value_or(std::min(memory, os::usable_memory())),
          .machine_cpus = std::min(cpus, os::usable_cpus())};
}

NodeExecutor::NodeExecutor(const JobSetting& setting, const Campaign& campaign,
                           const GpuOptions& gpus, const Capacity& capacity, RunObserver& observer)
    : HostExecutor(setting.scratch, campaign, gpus, observer) {
  if (gpus.shares_with.empty()) return;
  RunClaim claim{.run = fmt::format("{} at {}", setting.folder.path(), gpus.shares_with),
                 .machine = {capacity.cpus.value_or(1), capacity.memory.value_or(Bytes{})},
                 .cpu_ids = os::allowed_cpus()};
  claim.set_limit(capacity);
  board_.emplace(BoardEntry{std::move(claim), gpus.shares_with, setting.scratch}, observer);
}

}  // namespace muster

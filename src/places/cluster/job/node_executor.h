// A worker's part of its node.
#pragma once

#include <optional>

#include "places/cluster/protocol/cluster.h"
#include "places/cluster/protocol/mailbox.h"
#include "worker/host.h"
#include "worker/run_board.h"

namespace muster {

// What the job has got, without its cards.
Capacity capacity_of(const Cluster& cluster, const Request& asked, const mail::Terms& terms);

// Takes turns with the workers of the user's other runs that are in the same job.
class NodeExecutor : public HostExecutor {
 public:
  // `campaign` and `observer` must outlive this.
  NodeExecutor(const JobSetting& setting, const Campaign& campaign, const GpuOptions& gpus,
               const Capacity& capacity, RunObserver& observer);

  RunBoard* run_board() override { return board_ ? &*board_ : nullptr; }

 private:
  std::optional<RunBoard> board_;
};

}  // namespace muster

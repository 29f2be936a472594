// The cards of a pool as they are now: the driver's readings, and the claims of the user's runs.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "os/token.h"
#include "probe/gpu/claim_board.h"
#include "probe/gpu/gpu_users.h"
#include "probe/gpu/pool.h"

namespace muster {

// --devices, and what this process's environment says.
PoolChoice pool_choice_here(std::optional<std::string> devices);

struct GpuSample {
  std::vector<Card> cards;
  std::map<std::string, Bytes> memory;  // By token: the most that each task holds on one card.
  std::set<std::string> unlisted;       // The ids of the cards whose processes are unknown.
  bool has_lost_track = false;  // The driver's pids do not lead to the tasks that hold memory.
};

class GpuMonitor {
 public:
  // `scope` is as in ClaimBoard. Throws UsageError.
  explicit GpuMonitor(const PoolChoice& choice, std::string scope = "");

  const GpuPool& pool() const { return pool_; }
  ClaimBoard& board() { return board_; }
  bool has_readings() const;
  std::vector<std::string> notes() const;  // Sentences on what cannot be seen here.

  GpuSample sample(const std::vector<PostedClaim>& own);

 private:
  Nvml nvml_;
  GpuPool pool_;
  ClaimBoard board_;
  std::vector<Card> cards_;
  std::vector<GpuUsers> users_;
  bool trusts_pids_ = false;
  bool is_in_task_ = !os::own_attempt().empty();
};

}  // namespace muster

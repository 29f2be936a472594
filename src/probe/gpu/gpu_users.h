// Works out from a card's reading who uses how much of it.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "model/gpu.h"
#include "probe/gpu/nvml.h"

namespace muster {

// A task of one of the user's runs that has been given the card.
struct GpuUser {
  std::string token;
  GpuClaim claim;
};

// In a container the driver's pids may be the host's, or missing. Then memory allocated since the
// card last had no GpuUser is put down to the users, and all else to others.
class GpuUsers {
 public:
  // Fills in the card's readings and what outsiders use. Gives each user's memory, where that can
  // be told. `trusts_pids` is set once any pid has been traced to a user.
  std::map<std::string, Bytes> take(const GpuReading& reading, std::span<const GpuUser> users,
                                    bool& trusts_pids, Card& card);

  // Whether the users seem to hold memory here under no pid of theirs.
  bool has_lost_track() const;

 private:
  struct Tally;

  Tally tally(const GpuReading& reading, std::span<const GpuUser> users, bool trusts_pids) const;
  void weigh_load(std::span<const GpuUser> users, Card& card);

  // What was on the card when it last had no user.
  Bytes untraced_before_;
  std::set<pid_t> untraced_pids_before_;
  bool had_unexplained_use_ = false;

  // Tokens by pid, from the last reading: an ending process stays listed after its token has gone.
  std::map<pid_t, std::string> owners_;
  int untraceable_readings_ = 0;  // Counts consecutive readings.

  std::set<std::string> tokens_;
  Instant load_is_stale_until_;
};

}  // namespace muster

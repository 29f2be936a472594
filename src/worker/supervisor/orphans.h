// Ends the processes that a dead supervisor has left behind. They are known by the token of its
// last attempt, never by a remembered pid.
#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "os/throttle.h"

namespace muster {

class OrphanSweep {
 public:
  explicit OrphanSweep(std::string token) : token_(std::move(token)) {}

  // Sends TERM the first time, and KILL once a grace period is over. Gives whether none is left.
  bool advance();
  void hurry() { kill_at_ = Instant(); }
  Instant next_look() const { return looks_.next(); }

 private:
  std::string token_;
  std::optional<Instant> kill_at_;
  os::Throttle looks_{4, std::chrono::milliseconds(25)};
};

}  // namespace muster

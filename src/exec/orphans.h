// The processes that a dead supervisor has left behind.
//
// They are known by the supervisor's token, never by a remembered pid. The token is in their
// environment. Since a program can clear that, it is also in a resource limit that Linux ignores
// and that every child inherits.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace muster {

inline constexpr std::string_view kTokenPrefix = "MUSTER_TOKEN=";

std::string new_token();

// Puts the token in this process's resource limit.
void mark_descendants(std::string_view token);

class OrphanSweep {
 public:
  explicit OrphanSweep(std::string token) : token_(std::move(token)) {}

  // Sends TERM the first time, and KILL once a grace period is over. Gives whether none is left.
  bool advance();
  void hurry() { kill_at_ = Instant(); }
  Instant next_look() const { return next_look_; }

 private:
  std::string token_;
  std::optional<Instant> kill_at_;
  Instant next_look_;
};

}  // namespace muster

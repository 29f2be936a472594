// The file in a task's folder by which its supervisor says that the task has gone quiet. Unlike a
// message, it reaches any reader: with no runner, and from another host.
#pragma once

#include <optional>
#include <string>

#include "base/units.h"

namespace muster {

// Both ignore failure.
void write_quiet_mark(const std::string& dir, uint32_t serial, Timestamp since);
void remove_quiet_mark(const std::string& dir);

// For how long the running attempt with this serial has been quiet. Nothing if it is not.
std::optional<Duration> quiet_time_of(const std::string& dir, uint32_t serial);

}  // namespace muster

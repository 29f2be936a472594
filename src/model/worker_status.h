// A long-lived worker, as people are told of it.
#pragma once

#include <optional>
#include <string>

#include "base/units.h"

namespace muster {

struct WorkerStatus {
  int64_t id = 0;
  std::string job;
  std::string host;   // Empty until that is known, as are the totals below.
  std::string state;  // "waiting", "busy", "idle", "leaving" or "silent".
  std::string remark;
  int64_t tasks = 0;  // That run.
  int64_t cpus_in_use = 0;
  int64_t cpus = 0;
  int64_t cards_in_use = 0;
  int64_t cards = 0;
  std::optional<Timestamp> until;
};

}  // namespace muster

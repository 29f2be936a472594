// The process that holds a run's lock.
#pragma once

#include <string>
#include <string_view>

#include "base/units.h"
#include "os/process_table.h"

namespace muster {

struct Holder {
  std::string user;
  os::Host host;
  os::Process process;
  Timestamp since;
  std::string inbox;  // The name of its Inbox. Empty unless it can be fed.

  static Holder this_process(std::string inbox);
  static Holder decode(std::string_view text);  // Without a pid if `text` is not from encode().
  std::string encode() const;

  std::string describe() const;  // "ada, pid 4711 on node7, for 2h05m"
};

}  // namespace muster

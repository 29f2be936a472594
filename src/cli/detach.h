// `--detach`: the runner goes on in the background once it has started well.
#pragma once

#include <optional>

#include "cli/common/command.h"
#include "os/file.h"
#include "store/run_folder.h"

namespace muster::cli {

class Detacher {
 public:
  // Forks, so must be called before there are threads. The original process waits, and is given the
  // status to exit with: success after let_go(), or else whatever the runner ended with. The
  // runner, which writes to the terminal until then, is given nothing.
  std::optional<Exit> split();

  // Prints the run's folder, leaves the terminal and the login, and leads stderr to the run's log.
  void let_go(const RunFolder& run);
  bool is_awaited() const { return static_cast<bool>(to_parent_); }  // From split() to let_go().

 private:
  os::Fd to_parent_;
};

}  // namespace muster::cli

// Gives a supervisor's attempts the code of their launch, and finds out which code they really ran.
#pragma once

#include <optional>
#include <vector>

#include "os/overlay.h"
#include "os/throttle.h"
#include "probe/code/edit_watch.h"
#include "worker/supervisor/order.h"
#include "worker/supervisor/workspace.h"

namespace muster {

class AttemptCode {
 public:
  // Where files have been edited, their earlier content is laid over them for this attempt alone.
  // If that cannot be done, the attempt moves into a workspace. Throws FatalError.
  const os::Overlay* begin(Order& order);

  std::optional<Instant> next_work() const {
    return workspace_ ? std::optional(exchange_.next()) : std::nullopt;
  }
  void work_if_due();

  // Delivers the workspace, and adds to `outcome` what has become known of the attempt's origin.
  void finish(const Order& order, Outcome& outcome);

 private:
  using NamedFile = std::pair<std::string, std::optional<os::FileStatus>>;

  std::string scripts_of(const Order& order) const;
  bool try_overlay(const Order& order, std::string_view scripts);
  uint64_t written_files() const;
  Edits edits_that_reached(const Order& order);

  std::string copy_path_;
  std::optional<EditWatch> watch_;

  // The state of the running attempt.
  Edits edits_at_start_;
  std::vector<NamedFile> named_files_;
  std::optional<os::Overlay> overlay_;
  std::optional<Workspace> workspace_;
  os::Throttle exchange_{50, std::chrono::milliseconds(100)};
};

}  // namespace muster

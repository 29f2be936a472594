// Lets one process at a time change a run. The lock goes with its process, however that ends.
#pragma once

#include <memory>
#include <optional>

#include "base/errors.h"
#include "os/file.h"
#include "store/holder.h"
#include "store/lease.h"
#include "store/run_folder.h"

namespace muster {

class RunInUse : public FatalError {
 public:
  using FatalError::FatalError;
};

class RunLock {
 public:
  // Nothing while another process holds the lock. `inbox` is as in Holder.
  static std::optional<RunLock> try_take(const RunFolder& folder, const std::string& inbox = "");
  // Throws RunInUse, which names the holder, if the lock is not free soon.
  static RunLock take(const RunFolder& folder, const std::string& inbox = "");

  static std::optional<Holder> holder(const RunFolder& folder);

  bool is_on_network() const { return lease_ != nullptr; }

  // Throws FatalError if the run has been moved or replaced, or a runner on another host has taken
  // over.
  void confirm() const;
  void confirm_lease() const;  // Checks only for a takeover, which is cheap.

 private:
  std::string folder_;  // The run's ".muster".
  os::Fd pin_;          // Keeps the inode of folder_ from being reused.
  uint64_t inode_ = 0;
  os::Fd file_;
  std::unique_ptr<Lease> lease_;
};

}  // namespace muster

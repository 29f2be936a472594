// Tells who opens a file for writing, however briefly.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "os/file.h"

namespace muster::os {

// While a lease lasts, the kernel has each process that opens the file for writing wait, and sends
// us kLeaseSignal. So end a lease as soon as it has been broken. Readers are not affected.
class WriteLease {
 public:
  // Nothing if someone has the file open for writing, it is not ours, or its file system has no
  // leases.
  static std::optional<WriteLease> take(const std::string& path);

  bool is_broken() const;
  uint64_t inode() const { return inode_of(file_.get()); }
  // The processes that wait. Takes some milliseconds.
  std::vector<pid_t> breakers() const;

 private:
  explicit WriteLease(Fd file) : file_(std::move(file)) {}

  Fd file_;
};

inline constexpr int kLeaseSignal = SIGURG;  // Harmless to a process that does not expect it.

// Takes the same lease, until `fd` is closed. A refusal because of a writer leaves EAGAIN in errno.
bool take_lease(int fd);

// Whether a thread of `pid` waits for some lease to end. Quick, and false where that is hidden.
bool waits_for_lease(pid_t pid);

}  // namespace muster::os

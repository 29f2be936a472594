// A lock for file systems that several hosts share, whose own locks cannot be relied on.
// A lease is a numbered file that names its holder, who touches it every few seconds. The highest
// number counts. Whoever finds that lease released or expired takes the next number with link(),
// which only one process can do.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "store/holder.h"

namespace muster {

class Lease {
 public:
  // Null while another process holds the lease.
  static std::unique_ptr<Lease> take(const std::string& folder, const Holder& taker);
  static std::optional<Holder> holder(const std::string& folder);

  Lease(std::string folder, int64_t number);
  ~Lease();

  // False once another process has taken over, as it may after this one was suspended.
  bool is_held() const;

 private:
  std::string folder_;
  int64_t number_;
  mutable std::atomic<Timestamp> confirmed_;
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::jthread heartbeat_;
};

}  // namespace muster

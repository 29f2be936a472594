// Starts a task's first process, with its folder, logs and environment.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "os/overlay.h"
#include "worker/supervisor/order.h"

namespace muster {

class TaskStarter {
 public:
  // Tasks inherit `environment`, as "NAME=value".
  explicit TaskStarter(std::vector<std::string> environment)
      : environment_(std::move(environment)) {}

  // The process, or how the attempt has ended without one. Changes this process's working folder.
  // `prepare` is called once the logs are there, and may throw Error. It may give null.
  std::variant<pid_t, Outcome> start(const Order& order, const std::string& token,
                                     const std::function<const os::Overlay*()>& prepare) const;
  // Ends what an attempt has left outside its processes.
  void clean_up(const Order& order) const;

 private:
  pid_t spawn(const Order& order, const std::string& token, const os::Overlay* overlay, int out,
              int err) const;

  std::vector<std::string> environment_;
};

}  // namespace muster

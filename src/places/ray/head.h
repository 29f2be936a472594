// The Ray cluster that a run talks to, through the `ray` command.
//
// While a run has jobs, that is the cluster which they were sent to, whatever the shell says.
// Otherwise it is the shell's, or failing that the run's last, or else the one that `ray` finds.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "os/call.h"
#include "places/ray/failure.h"

namespace muster::ray {

// For one thread at a time.
class Head {
 public:
  explicit Head(const std::string& run_dir);

  const std::string& address() const { return address_; }  // Without credentials.
  bool overrules_shell() const { return !in_shell_.empty() && in_shell_ != address_; }
  Head of_shell() const;

  // Whether the cluster is known to have been there, so that a failure is an outage.
  bool has_answered() const { return has_answered_; }
  // Why no Ray has been found so far, which can take most of a minute to learn.
  const std::optional<Failure>& absence() const { return absence_; }

  // `words` come after `ray`. `lock` is held by the command.
  os::Answer call(std::vector<std::string> words, const std::stop_token& stop, int lock = -1);
  std::string advice_on(const Failure& failure) const;  // May be empty.
  void remember() const;                                // As the run's cluster.

 private:
  std::string file_;
  std::string in_shell_;
  std::string address_;
  bool has_answered_ = false;
  std::optional<Failure> absence_;
};

}  // namespace muster::ray

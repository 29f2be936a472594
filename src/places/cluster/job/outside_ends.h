// Tells what a cluster does to a job from what its tasks do by themselves.
#pragma once

#include <csignal>
#include <functional>
#include <optional>
#include <vector>

#include "os/events.h"
#include "os/limits.h"
#include "places/cluster/protocol/job_side.h"

namespace muster {

class OutsideEnds {
 public:
  struct Reactions {
    std::function<void(Urgency)> wind_down;   // Starts nothing more, and stops what runs.
    std::function<void(int signal)> pass_on;  // If set, signals are for the tasks to deal with.
  };

  // `side` must outlive this.
  OutsideEnds(JobSide& side, Reactions reactions) : side_(side), reactions_(std::move(reactions)) {}

  void prepare(os::Poller& poller) const { poller.watch(signals_.fd()); }
  // Call after each wait, before any of the attempts that have ended in it is judged.
  void hear(const std::vector<Event>& ends);

  // For an attempt that Muster has not stopped. Gives whether the job's end has cut it off, and
  // else corrects its ending.
  bool judge(const Order& order, Outcome& outcome);
  void check_memory(Outcome& outcome);

  bool is_cut() const { return is_cut_; }  // The cluster is ending the job.

 private:
  void hear(int signal);
  void take_cut();
  void await_signal() const;
  void heed_cluster(const Order& order, Outcome& outcome);

  static constexpr int kWarningSignal = SIGUSR1;  // The job is about to be ended.

  JobSide& side_;
  Reactions reactions_;
  // After the first four, what else a job's script may have asked to be warned by.
  os::Signals signals_{SIGTERM, SIGINT, SIGHUP,  kWarningSignal, SIGUSR2,
                       SIGQUIT, SIGURG, SIGALRM, SIGXCPU};
  std::optional<int> warning_;  // The signal.
  int64_t memory_kills_ = os::out_of_memory_kills();
  bool is_cut_ = false;
};

}  // namespace muster

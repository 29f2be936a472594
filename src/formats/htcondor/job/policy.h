// on_exit_*, periodic_* and the allowed durations: what becomes of a job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/htcondor/event_log.h"
#include "formats/htcondor/job/hold.h"
#include "formats/htcondor/job_order.h"

namespace muster::htcondor {

// Keeps a job's ad in step with what happens to it. Times are seconds since 1970.
class Policy {
 public:
  struct Action {
    enum class Kind { kHold, kRemove, kVacate };

    Kind kind = Kind::kHold;
    Hold cause;
  };

  Policy(classad::Ad ad, const JobHistory& history, int64_t now);

  void started(const JobHistory& history, int64_t now);
  void restarted(int64_t now) { executing_since_ = now; }  // After a checkpoint.
  void still_runs(int64_t now);
  void uses_memory(Bytes memory);
  void uses_cpu(Duration user, Duration system);
  void exited(const Termination& termination, const JobHistory& history);

  std::optional<int64_t> integer(std::string_view attribute) const;
  std::string text(std::string_view attribute) const;
  bool is_periodic() const;
  bool asks_for_usage() const;  // Whether the ad refers to memory or CPU time.

  // For a job that is idle or running.
  std::optional<Action> periodic_action(int64_t now) const;

  // After exited().
  std::optional<Hold> hold_on_exit(int64_t now) const;
  bool leaves_on_exit(int64_t now) const;

  // When periodic_release frees the job. Nothing if periodic_remove comes first, or a week passes.
  std::optional<int64_t> release_after(const Hold& hold, const JobHistory& history, int64_t now);

 private:
  void set(std::string_view attribute, int64_t number);
  void count(const JobHistory& history);
  bool is_true(std::string_view attribute, int64_t now) const;
  Hold cause(const std::string& attribute, std::string_view command, int64_t now) const;

  classad::Ad ad_;
  std::optional<int64_t> started_at_;
  int64_t executing_since_ = 0;
  int64_t earlier_seconds_ = 0;  // Of the attempts before this one.
};

}  // namespace muster::htcondor

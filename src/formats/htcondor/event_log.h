// The file that `log` names, in the form that condor_wait and HTCondor's other tools read.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/units.h"
#include "formats/htcondor/job_order.h"

namespace muster::htcondor {

// How one run of a job's program ended.
struct Termination {
  int exit_code = 0;
  int signal = 0;  // Zero unless a signal killed the program.
  Duration user{};
  Duration system{};
};

// One job's part of a log. What cannot be written is left out: no job should fail for its log.
class EventLog {
 public:
  // An empty path means no log.
  EventLog(std::string path, JobId id) : path_(std::move(path)), id_(id) {}

  void submitted() const;
  void executing() const;
  void evicted() const;
  void requeued(const Termination& termination) const;
  void terminated(const Termination& termination) const;
  void removed(std::string_view reason) const;
  void held(std::string_view reason, int64_t code, int64_t subcode) const;
  void released() const;
  void append(std::string_view events) const;  // Whole events, as another log has them.

 private:
  void write(int event, std::string_view text) const;

  std::string path_;
  JobId id_;
};

// Tells which jobs a log shows as submitted and not ended. It reads each byte once.
class LogReader {
 public:
  bool shows_queued(const std::string& path, JobId id);

 private:
  struct ReadState {
    int64_t offset = 0;
    std::set<JobId> queued;
  };

  std::map<std::string, ReadState> logs_;
};

}  // namespace muster::htcondor

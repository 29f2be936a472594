// Who has written to one file during an attempt, as far as that has been seen.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "os/throttle.h"
#include "os/write_lease.h"
#include "probe/log_finder/task_processes.h"

namespace muster::logs {

// A file that is open only for moments is seldom caught so. A lease tells who opens it next.
class LogWriters {
 public:
  // A container's processes may pass for another program's. `processes` must outlive this.
  LogWriters(TaskProcesses& processes, bool is_in_container)
      : processes_(processes), is_in_container_(is_in_container) {}

  void note(Whose whose);
  // A process of the task has the file open for writing.
  void note_open(pid_t pid, int fd, int64_t size);
  void note_closings(int count) { closings_ += count; }  // By any writer.
  void note_unseen() { has_unseen_ = true; }  // The file has rows whose writer was not seen.
  void vouch_for_all() { has_unseen_ = false; }

  bool has_ours() const { return has_ours_; }
  bool has_others() const { return has_others_; }
  // Whether the task has written, and also the rows whose writer was not seen. That takes two
  // openings: tasks that each add one row to a shared file would never be seen to share it. Growth
  // while the file is open does too, unless someone has had it open since.
  bool has_written_all() const {
    return has_ours_ && (openings_ >= 2 || (closings_ <= 1 && (!has_unseen_ || has_grown_open_)));
  }

  bool has_lease() const { return lease_.has_value(); }
  bool has_had_lease() const { return answers_ > 0; }
  void renew_lease(const std::string& path);
  void answer_lease();  // Lets a waiting writer go on. Must follow each os::kLeaseSignal at once.
  void end_lease();

 private:
  void note_opening(pid_t pid);  // Ours, which a lease has shown.

  TaskProcesses& processes_;
  bool is_in_container_;
  bool has_ours_ = false;
  bool has_others_ = false;
  bool has_unseen_ = false;
  pid_t writer_ = 0;  // Ours, as last seen.
  int openings_ = 0;  // Ours.
  int closings_ = 0;  // Anyone's, since one of ours was last seen to have the file open.
  std::set<std::pair<pid_t, int>> descriptors_;  // Ours, seen since the last closing.
  int64_t size_when_open_ = -1;
  bool has_grown_open_ = false;

  std::optional<os::WriteLease> lease_;
  os::Throttle leases_{200, {}, std::chrono::seconds(30)};
  int answers_ = 0;
};

}  // namespace muster::logs

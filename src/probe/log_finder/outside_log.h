// A file outside a task's folder that has changed during the attempt, and may be its log.
#pragma once

#include <optional>
#include <string>

#include "metrics/logs/trainer.h"
#include "probe/log_finder/log_claims.h"
#include "probe/log_finder/log_copy.h"
#include "probe/log_finder/log_writers.h"
#include "probe/logs/log_files.h"

namespace muster::logs {

// What is the same for all files of one attempt.
struct Attempt {
  std::string dir;
  std::string cwd;  // Without links, and not in a workspace.
  int number = 1;
  Timestamp began;
  bool is_in_container = false;
  LogClaims claims;
  TaskProcesses& processes;
};

// A file is the task's only on evidence: one of its processes has opened it for writing, its name
// has the pid of one, it has the task's tag, or it holds just what the task has printed. A file
// that someone else has written to as well is nobody's. Functions throw FatalError.
class OutsideLog {
 public:
  // Without `earlier`, it is not known what the file held before. `attempt` must outlive this.
  OutsideLog(Attempt& attempt, std::string path, std::optional<EarlierContent> earlier);

  // What stands for `path`. All the states of one Trainer are one log.
  static std::string key_of(const std::string& path);

  void note_change(const std::string& path);
  void note_writer(pid_t pid, int fd);  // A process of the task has the file open for writing.
  void note_closings(int count) { writers_.note_closings(count); }
  // Whether catching its writer in the act would tell something new.
  bool awaits_writer() const;

  void look_for_other_writers();  // Costs much, where the file is the task's and stays open.
  void recognise();               // Weighs what the file holds, if that has changed.

  void answer_lease() { writers_.answer_lease(); }
  void renew_lease();
  void end_lease() { writers_.end_lease(); }

  // Weighs the evidence, and copies about `budget` bytes if the file is the task's. Gives whether
  // nothing is left to do until it changes.
  bool update(size_t budget);
  std::optional<Doubt> finish();        // After end_lease().
  Doubt abandon(std::string_view why);  // For a copy that could not be completed.

  const std::string& path() const { return path_; }
  std::string_view kind() const;  // The same for the logs that one program writes in each task.
  bool is_log() const { return format_.has_value(); }
  bool is_ours() const { return writers_.has_ours() || match_ == StateMatch::kPrinted; }

 private:
  bool is_unique() const { return has_one_writer(format_); }
  bool is_plain() const { return format_ == Format::kTable || format_ == Format::kJsonLines; }
  std::string copy_path() const;
  void weigh_content();
  void weigh_name();
  void weigh_state();
  std::optional<Doubt> doubt_of_own() const;
  Doubt doubt(bool is_shared, std::string_view why) const;

  Attempt& attempt_;
  std::string key_;
  std::string path_;
  std::optional<EarlierContent> earlier_;
  std::optional<Format> format_;  // Nothing while it does not look like a log.
  os::FileStatus status_;         // When it was last weighed.

  LogWriters writers_;
  StateMatch match_ = StateMatch::kEmpty;  // Of a Trainer's latest state.
  bool is_claimed_ = false;
  bool is_shared_ = false;
  bool has_ended_ = false;

  std::optional<LogCopy> copy_;
  std::optional<MlflowExport> export_;
};

}  // namespace muster::logs

// All that one task logs, read piece by piece while it runs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/logs/merge.h"
#include "os/throttle.h"
#include "probe/logs/log_files.h"

namespace muster::logs {

class TaskLogs {
 public:
  // With `always_resumes`, each attempt goes on from the last, whatever is in its folder.
  TaskLogs(const std::string& dir, LogSearch::Where where, Keeping keeping, bool always_resumes);

  // Takes what it reads from `budget`, and gives whether the present end of every log is reached.
  bool advance(size_t& budget);
  void note_end();          // Call once nothing more will be written.
  void finish(LogEnd end);  // Reads all that is left.

  // Valid until the next call of another function.
  const MergedLogs& series() const;
  // Sentences on damaged files, and on logs that were left out since they may be another's.
  std::vector<std::string> problems(bool wants_more) const;

 private:
  struct Part {
    LogFile file;
    std::unique_ptr<LogSource> source;
    ScalarLog log;
    bool is_finished = false;
  };

  void search();
  bool read(size_t& budget);
  bool reread_replaced();
  std::vector<LogPart> log_parts() const;

  std::string dir_;
  LogSearch search_;
  std::unique_ptr<const Keeping> keeping_;  // The parts point to it.
  bool always_resumes_;
  os::Throttle searches_{50, {}, std::chrono::seconds(10)};
  bool has_ended_ = false;
  bool has_searched_at_end_ = false;

  std::vector<std::unique_ptr<Part>> parts_;
  std::vector<Doubt> doubts_;
  int latest_attempt_ = 1;
  uint64_t version_ = 0;  // Of the parts' content, when cuts were last worked out.
  mutable std::unique_ptr<MergedLogs> merged_;
};

}  // namespace muster::logs

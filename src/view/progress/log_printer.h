// Prints tasks' logs, and what is added to them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/task_record.h"
#include "os/file.h"
#include "view/progress/log_tail.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster {

class LogPrinter {
 public:
  struct Options {
    std::vector<std::string> streams;  // "stdout", "stderr"
    std::optional<int64_t> last_lines;
    std::optional<int64_t> attempt;  // The latest, if none is given.
    bool headings = true;            // A line before each stretch of one log.
  };

  LogPrinter(Options options, const Style& style, Output& output)
      : options_(std::move(options)), style_(style), output_(output) {}

  // Prints the part of the task's logs not yet printed. Gives whether the task has any log.
  bool print(const TaskView& task);

  // From now on a log that is new is printed from its start.
  void forget_line_limit() { options_.last_lines.reset(); }

 private:
  struct Log {
    os::Fd file;  // Kept only while the task runs.
    uint64_t inode = 0;
    int64_t offset = 0;
  };

  bool print(const TaskView& task, const std::string& stream);
  // Gives the offset that it has reached.
  int64_t copy(const os::Fd& file, LogRange range, const std::string& title);

  Options options_;
  Style style_;
  Output& output_;
  std::map<std::pair<TaskId, std::string>, Log> logs_;
  std::string last_title_;
  bool is_within_line_ = false;
};

}  // namespace muster

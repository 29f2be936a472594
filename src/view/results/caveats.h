// What a reader must know of the tasks behind a table, in whatever format and with whatever
// columns.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/task_record.h"

namespace muster {

class Caveats {
 public:
  void add(const TaskView& task);
  std::vector<std::string> sentences() const;

  using Codes =
      std::map<std::string, std::map<std::string, int64_t>>;  // Counts, by step and label.
  const Codes& codes() const { return codes_; }
  bool has_mixed_code() const;

 private:
  struct Tasks {
    int64_t count = 0;
    std::string first;  // A remark on the first of these tasks.

    void add(TaskId id, const std::string& words);
  };
  struct Gap {
    int64_t having = 0;
    int64_t lacking = 0;
    std::string cause;
    bool is_logged = false;  // A task that has not logged it may not know of it.
  };

  Tasks stale_;
  Tasks lost_checkpoints_;
  Tasks unread_logs_;
  Tasks remarks_;  // Tasks that are done, and have a reason all the same.
  Codes codes_;
  std::map<std::string, int64_t> finished_;                  // By step.
  std::map<std::pair<std::string, std::string>, Gap> gaps_;  // By step and metric.
};

}  // namespace muster

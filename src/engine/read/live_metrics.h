// The metrics that the store does not have, for a caller that looks at a run again and again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "probe/metrics/task_metrics.h"

namespace muster {

class LiveMetrics {
 public:
  // For up to `most_readers` running tasks, only what is new in their logs is read. Those of the
  // others are read anew, which takes time in place of memory.
  explicit LiveMetrics(size_t most_readers = SIZE_MAX) : most_readers_(most_readers) {}

  // From `deadline` on, a log that must be read from its start waits for a later look. Meanwhile a
  // running task has its earlier values, if any, and one that has ended has none.
  void begin_look(Instant deadline);
  int64_t unread() const { return unread_; }  // The tasks that have ended, and wait so.

  std::optional<MetricValues> of(const TaskRecord& task, std::shared_ptr<const MetricPlan> plan,
                                 const std::string& dir);
  void forget(TaskId task);

 private:
  struct Entry {
    Timestamp started;  // Names the attempt, even in a run that has been deleted and made anew.
    State state = State::kPending;
    uint64_t specs = 0;
    int64_t round = -1;  // When it was last read.
    std::unique_ptr<MetricReader> reader;
    std::optional<MetricValues> values;
  };

  size_t most_readers_;
  size_t readers_ = 0;
  std::map<TaskId, Entry> entries_;

  Instant deadline_ = Instant::max();
  int64_t round_ = 0;  // Ends once every task has had its turn.
  bool is_round_over_ = true;
  int64_t unread_ = 0;
};

}  // namespace muster

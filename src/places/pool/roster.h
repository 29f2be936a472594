// The file that tells a later runner which workers there may be. A worker is in it before its job
// is submitted, and until the store has all that the worker has reported.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/params.h"
#include "model/resources.h"

namespace muster {

struct WorkerPlan {
  TaskId id = 0;
  std::string batch;    // Of its job.
  uint64_t terms = 0;   // It takes only tasks with the same.
  std::string machine;  // If its job is to go to a certain one.
  Request size;
  std::optional<Duration> time;
  uint64_t made_for = 0;    // The id of a kind.
  bool is_adopted = false;  // From an earlier launch, which may have had another allocation.
};

class Roster {
 public:
  explicit Roster(std::string folder) : folder_(std::move(folder)) {}

  static bool is_in(const std::string& folder);

  std::vector<WorkerPlan> read();  // Those that have not gone.
  TaskId new_id() { return ++last_id_; }

  void add(const WorkerPlan& plan);
  void remove(TaskId worker);
  void save();  // Only then do the changes count.

 private:
  std::string folder_;
  std::string unsaved_;
  TaskId last_id_ = 0;
};

}  // namespace muster

// Why workpackages cannot go on although they have room: a done_file, a shared command that all of
// a step must reach, or `max_async`.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "formats/jube/run/file_waits.h"

namespace muster::jube {

class Holds {
 public:
  // `run` must outlive this object.
  explicit Holds(const Run& run);

  // Add each workpackage that this launch may run, and remove it once it has ended for good.
  void add(WorkpackageId id, bool has_begun);
  void remove(WorkpackageId id);
  // Notes a workpackage that has begun and is not running. `is_old` if since an earlier launch.
  void paused(WorkpackageId id, bool is_old);

  // Releases the workpackages that have no more reason to wait.
  void review();

  // As in TaskSource.
  std::optional<std::string> hold(WorkpackageId id);
  Ids take_released() { return std::exchange(released_, {}); }

 private:
  struct StepState {
    std::set<WorkpackageId> unfinished;
    std::set<WorkpackageId> under_way;  // The workpackages that count for max_async.
    std::set<WorkpackageId> in_line;    // These wait for a place in `under_way`.
    std::map<WorkpackageId, Position> at_barrier;
  };

  size_t max_async_of(WorkpackageId id) const;
  bool is_barrier_full(size_t step) const;
  void open_barrier(size_t step);
  void release(WorkpackageId id);
  std::optional<WorkpackageId> failed_leader(size_t step, const Position& place) const;

  const Run& run_;
  std::vector<StepState> steps_;
  FileWaits files_;
  std::map<WorkpackageId, std::string> reasons_;  // Why each paused workpackage must wait.
  Ids released_;
};

}  // namespace muster::jube

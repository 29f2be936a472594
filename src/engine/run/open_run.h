// A run that this process may change: locked, and brought up to date with its supervisors.
#pragma once

#include <set>
#include <vector>

#include "os/throttle.h"
#include "places/table/executors.h"
#include "store/run_lock.h"
#include "store/store.h"

namespace muster {

class OpenRun {
 public:
  // Takes in what the journals hold, and adopts what is still running. Commits nothing.
  // Only a launch brings its own `executors`.
  OpenRun(RunFolder folder, RunLock lock, std::unique_ptr<Executors> executors = nullptr);
  OpenRun(const OpenRun&) = delete;
  OpenRun& operator=(const OpenRun&) = delete;

  const RunFolder& folder() const { return folder_; }
  const RunLock& lock() const { return lock_; }
  RunLock give_up_lock() { return std::move(lock_); }  // Nothing but the destructor may follow.
  Store& store() { return store_; }
  Executors& executors() { return *executors_; }

  const std::vector<TaskRecord>& adopted() const { return adopted_; }
  const std::set<TaskId>& unreported_failures() const { return unreported_failures_; }

  // Applies an event to a task as the store has it. Gives the task if the event fitted.
  std::optional<TaskRecord> record(const Event& event);

  // Changes are stored in groups, since each commit waits for the disk.
  std::optional<Instant> next_commit();
  void commit_if_due();
  void commit();
  void commit_unpublished();  // Readers on a network see the changes a little later.

  // Commits, and clears away what the supervisors no longer need.
  void settle();

 private:
  void recover(const std::vector<Event>& events);

  RunFolder folder_;
  RunLock lock_;
  Store store_;
  std::unique_ptr<Executors> executors_;  // These end before the lock is given up.
  KindRecords kinds_;
  std::vector<TaskRecord> adopted_;
  std::set<TaskId> unreported_failures_;

  std::optional<Instant> commit_at_;
  // Storing takes about a fiftieth of the time.
  os::Throttle commits_{50, std::chrono::milliseconds(100), std::chrono::seconds(1)};
  os::Throttle publications_{50, std::chrono::seconds(1)};
};

}  // namespace muster

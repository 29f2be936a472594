// The executors that a run has in use. A launch starts tasks at one, and adopts tasks at any.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "places/table/table.h"

namespace muster {

class Executors {
 public:
  // Opens the chosen place, this machine, whose journals may hold what the store lacks, and any
  // place that may still have workers. The references must outlive this. Changes no file. Throws
  // UsageError.
  Executors(std::string run_dir, std::string journals, const Campaign& campaign,
            RunObserver& observer, PlaceOptions options);
  // For a run that is not being launched.
  Executors(std::string run_dir, std::string journals);
  Executors(const Executors&) = delete;
  Executors& operator=(const Executors&) = delete;

  // Until this is called, the executors only read, and change no file.
  void commit_with(std::function<void()> commit) { context_.commit = std::move(commit); }

  Executor& chosen();
  // The executor that has an active task. Throws FatalError if no place knows of the task.
  Executor& holder_of(const TaskRecord& task);
  const std::vector<Executor*>& all() const { return all_; }

  // As in Executor, for all executors.
  void prepare(os::Poller& poller);
  std::vector<Event> collect(const os::Poller& poller);
  bool is_busy() const;
  void dismiss_workers();

 private:
  Executor& open(const Place& place, bool with_workers = false);

  ExecutorContext context_;
  std::map<std::pair<const Place*, bool>, std::unique_ptr<Executor>> by_place_;
  std::vector<Executor*> all_;  // In the order in which they were opened.
};

}  // namespace muster

// Runs tasks on this machine, under as many supervisors as run at once.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/executor.h"
#include "exec/local/slot.h"

namespace muster {

class LocalExecutor : public Executor {
 public:
  // `folder` holds the journals.
  LocalExecutor(std::string folder, bool on_network)
      : folder_(std::move(folder)), on_network_(on_network) {}

  std::vector<Event> recover(const JournalOffsets& known) override;
  void adopt(TaskId task, const AttemptStarted& start) override;
  std::string free_supervisor() override;
  void start(const Order& order) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;
  JournalOffsets offsets() const override;
  void tidy() override;

 private:
  std::string folder_;
  bool on_network_;
  std::vector<std::unique_ptr<Slot>> slots_;

  // For adopted supervisors, to which there is no channel.
  std::optional<os::FolderWatch> watch_;
  Instant next_look_;
};

}  // namespace muster

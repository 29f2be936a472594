// Runs tasks on this machine, under as many supervisors as run at once.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "worker/executor.h"
#include "worker/supervisor_link.h"

namespace muster {

class HostExecutor : public Executor {
 public:
  // `folder` holds the journals.
  HostExecutor(std::string folder, bool on_network)
      : folder_(std::move(folder)), on_network_(on_network) {}

  // Call first. Gives what has happened beyond `known`, in order. After that, nothing that an
  // earlier runner ordered can still start.
  std::vector<Event> recover(const JournalOffsets& known);
  // How far the events that it has given reach. To be stored together with their effects.
  JournalOffsets offsets() const;

  // The name of a supervisor that is ready for an order, which is also its tasks' token.
  std::string free_supervisor();
  // The number of orders that wait at a busy one, if it takes more. See kLineUpPrefix.
  std::optional<size_t> lineup_length(const std::string& supervisor) const;
  void start(const Order& order);  // The order names its supervisor.

  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;

  void tidy() override;

 private:
  std::string folder_;
  bool on_network_;
  os::OwnProgram program_;
  std::vector<std::unique_ptr<SupervisorLink>> supervisors_;

  // For adopted supervisors, to which there is no channel.
  std::optional<os::FolderWatch> watch_;
  Instant next_look_;
};

}  // namespace muster

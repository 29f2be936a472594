// Runs attempts on this machine: with its cards and ports, each under a supervisor.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/folder_watch.h"
#include "os/own_program.h"
#include "worker/executor.h"
#include "worker/gpu_allocator.h"
#include "worker/supervisor_link.h"
#include "worker/thread_counts.h"

namespace muster {

class HostExecutor : public Executor {
 public:
  // `folder` holds the supervisors' journals. The references must outlive this. Throws UsageError.
  HostExecutor(std::string folder, const Campaign& campaign, const GpuOptions& gpus,
               RunObserver& observer)
      : folder_(std::move(folder)), campaign_(campaign), gpus_(campaign, gpus, observer) {}

  std::optional<Event::What> submit(const Assignment& assignment) override;
  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;

  void describe(Capacity& capacity) override { gpus_.describe(capacity); }
  std::optional<size_t> short_queue_length(TaskId running) const override;
  const GpuState& cards() const override { return gpus_.state(); }
  std::optional<os::Fd> lock_cards() override { return gpus_.begin_decision(); }
  std::optional<Instant> next_look_at_cards() const override { return gpus_.next_sample(true); }
  std::vector<GpuReport> take_gpu_reports() override { return gpus_.take_reports(); }
  void rate_card(const std::string& id, CardHealth health) override { gpus_.rate(id, health); }

  std::vector<Event> recover(const JournalOffsets& known) override;
  void begin() override;
  JournalOffsets offsets() const override;
  void tidy() override;

  // `adapt` has the last word on each order, which then has its cards and ports.
  void adapt_orders(std::function<void(Order&)> adapt) { adapt_ = std::move(adapt); }
  // For a task that this executor has started.
  void pass_signal(TaskId task, int signal);
  void extend_time(TaskId task, Duration more);

 private:
  // An attempt that has cards or ports.
  struct Holder {
    std::optional<TaskIndex> index;  // Of an adopted task, known only from begin() on.
    AttemptStarted start;
  };

  SupervisorLink& free_supervisor();
  SupervisorLink* supervisor_of(TaskId running) const;
  int choose_ports(const Assignment& assignment) const;
  void hold(TaskId task, std::optional<TaskIndex> index, const AttemptStarted& start);

  std::string folder_;
  const Campaign& campaign_;
  GpuAllocator gpus_;
  ThreadCounts threads_;
  std::function<void(Order&)> adapt_;
  bool is_on_network_ = false;
  os::OwnProgram program_;
  std::vector<std::unique_ptr<SupervisorLink>> supervisors_;
  std::map<TaskId, Holder> holders_;

  // For adopted supervisors, to which there is no channel.
  std::optional<os::FolderWatch> watch_;
  Instant next_look_;
};

}  // namespace muster

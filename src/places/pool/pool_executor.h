// Hands tasks to long-lived workers, which are jobs of a cluster.
//
// A task that is submitted gets a ticket, and waits in the Backlog. The store has the ticket before
// the Placer's order for it is sent, and it is sent to one worker only. So a later runner finds
// each active task in one mailbox or in none. The WorkerSupply sees to it that there are workers.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "places/pool/terms.h"
#include "places/pool/worker_supply.h"

namespace muster {

// The name of the place whose workers have a task with this batch. Nothing for another batch.
std::optional<std::string> place_of_ticket(std::string_view batch);

class PoolExecutor : public Executor, private WorkerLink::Listener {
 public:
  // Both must outlive this.
  PoolExecutor(const Place& place, const ExecutorContext& context);

  std::optional<Event::What> submit(const Assignment& assignment) override;
  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;

  bool is_queue() const override { return true; }
  bool keeps_tasks() const override { return !place_.is_allocation; }
  bool takes(const Kind& kind, const Intake& so_far) const override;
  uint64_t intake_changes() const override { return backlog_.removals() + rounds_; }
  void describe(Capacity& capacity) override;
  std::vector<GpuReport> take_gpu_reports() override { return std::exchange(gpu_reports_, {}); }
  void consult(const Forecast& forecast) override { backlog_.consult(forecast); }
  const RemoteParts* remote_parts() const override { return &hosts_.parts(); }
  void rate_card(const std::string& id, CardHealth health) override;

  std::vector<Event> catch_up() override;
  void begin() override;
  std::vector<Event> peek() override { return catch_up(); }
  void tidy() override;

  ExecutorNews take_news() override;
  bool is_busy() const override;
  std::vector<WorkerStatus> workers() const override { return jobs_.statuses(); }
  bool has_workers() const override { return jobs_.has_files(); }
  void dismiss_workers() override;
  void let_go() override;
  std::vector<std::string> rehearse(const std::vector<Assignment>& assignments) override;

 private:
  struct Whereabouts {
    TaskId worker = 0;
    Ticket ticket = 0;
  };

  void opened(WorkerLink& worker) override;
  void measured(const GpuReport& report) override { gpu_reports_.push_back(report); }
  void started(const WorkerLink& worker, TaskId task, AttemptStarted start) override;
  void released(const WorkerLink& worker, const HeldTask& held, Event::What what) override;
  void review_end(const WorkerLink& worker, const HeldTask& held, Outcome& outcome);

  void load();
  Ticket add_to_backlog(const Assignment& assignment);
  std::optional<TaskId> server_of(const Task& task) const;
  void hand_out();
  void post_statuses();

  const Place& place_;
  const ExecutorContext& context_;
  std::vector<Event> events_;
  ExecutorNews news_;
  HostRecords hosts_;
  Backlog backlog_{context_.campaign};
  WorkerJobs jobs_{place_.make_cluster(), context_, *this};
  WorkerTerms terms_{jobs_.queue().link()};
  Placer placer_{context_.campaign, jobs_.all(), hosts_, backlog_};
  WorkerSupply supply_{{context_, place_, jobs_, backlog_, placer_, hosts_, events_, news_}};
  Comebacks comebacks_;

  std::unordered_map<TaskId, Whereabouts> at_workers_;
  std::optional<std::map<Ticket, std::pair<TaskId, HeldTask>>> past_orders_;  // With their workers.
  Ticket next_ticket_;
  Ticket first_unstored_ticket_;
  int64_t cpus_ = 0;  // Of all workers that have come.
  int most_tasks_ = INT32_MAX;
  uint64_t rounds_ = 0;
  bool has_changed_ = false;
  bool has_begun_ = false;
  bool is_dismissing_ = false;
  bool has_let_go_ = false;

  std::vector<GpuReport> gpu_reports_;
  int told_of_workers_ = 0;
  std::string posted_;
  bool is_post_due_ = false;
  os::Throttle posts_{50, std::chrono::milliseconds(200)};
};

}  // namespace muster

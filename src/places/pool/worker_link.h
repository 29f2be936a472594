// One worker, as the runner sees it: what it has, and what its reports mean for its tasks.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "places/cluster/protocol/mailbox.h"
#include "places/pool/node_room.h"
#include "places/pool/roster.h"

namespace muster {

// A task that a worker has been given.
struct HeldTask {
  TaskId task = 0;
  std::optional<KindIndex> kind;  // Unknown for an adopted task.
  Request request;
  std::vector<std::string> hosts;  // As in Order.
  uint32_t serial = 0;
  bool is_running = false;
  bool takes_room = true;
  Timestamp started;
  CardPlaces cards;
  std::optional<Urgency> stop;
  bool has_whole_time = false;  // No other worker of the kind would have given it more.
};

class WorkerLink {
 public:
  // Hears of each task that leaves the worker, and may amend the event.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void opened(WorkerLink& worker) = 0;
    virtual void measured(const GpuReport& report) = 0;
    virtual void started(const WorkerLink& worker, TaskId task, AttemptStarted start) = 0;
    virtual void released(const WorkerLink& worker, const HeldTask& held, Event::What what) = 0;
  };

  WorkerLink(WorkerPlan plan, const std::string& folder, Listener& listener);
  WorkerLink(const WorkerLink&) = delete;
  WorkerLink& operator=(const WorkerLink&) = delete;

  const WorkerPlan& plan() const { return plan_; }
  Mailbox& mailbox() { return mailbox_; }
  std::string name() const;  // "worker 3 on n2"

  bool has_come() const { return !host_.empty(); }
  bool is_leaving() const { return is_leaving_; }
  bool is_open() const { return has_come() && !is_leaving_; }
  bool has_said_farewell() const { return has_said_farewell_; }
  bool is_out_of_time() const { return is_out_of_time_; }
  bool has_started_tasks() const { return has_started_tasks_; }
  // Whether the worker has, in effect, all of its time before it.
  bool is_fresh() const;

  // These are known once it has come.
  const std::string& host() const { return host_; }
  const Capacity& capacity() const { return capacity_; }
  const std::optional<mail::Lease>& lease() const { return lease_; }

  const std::map<Ticket, HeldTask>& tasks() const { return tasks_; }
  NodeRoom empty_room() const { return {capacity_, gpus_}; }
  NodeRoom room_beside(const std::function<bool(const HeldTask&)>& counts) const;
  const NodeRoom& room();
  // Keeps room for a task that does not fit yet, until forget_kept_room().
  void keep_room_for(const Request& request);
  void forget_kept_room();
  // Whether the worker has lately given back such a task, whatever the estimate says.
  bool is_crowded_for(KindIndex kind) const;
  CardHealth best_card() const;

  void give(mail::Task task, KindIndex kind);
  void stop(Ticket ticket, Urgency urgency);
  void rate_card(const std::string& id, CardHealth health);
  void drain() { is_leaving_ = true; }  // The worker gets no more tasks.
  void dismiss();

  // Taking over: gives the tickets that the worker has ever been given, for adopt().
  std::map<Ticket, HeldTask> read_past_orders();
  void adopt(Ticket ticket, HeldTask held) { tasks_[ticket] = std::move(held); }

  bool read_reports();  // Gives whether there were any.
  // The worker is gone for sure. `why` is the reason of the attempts that were under way.
  void lose_tasks(const std::string& why);

 private:
  void take(mail::Offer& offer);
  void take(const mail::Lease& lease) { lease_ = lease; }
  void take(mail::News& news);
  void take(const mail::Vacancy& vacancy);
  void take(const GpuReport& report);
  void take(const mail::Closing& closing);
  void take(const mail::Farewell&);
  void release(Ticket ticket, Event::What what);

  WorkerPlan plan_;
  Mailbox mailbox_;
  Listener& listener_;

  std::string host_;
  Capacity capacity_;
  GpuState gpus_;
  std::optional<mail::Lease> lease_;
  Instant came_at_;
  std::map<Ticket, HeldTask> tasks_;
  std::optional<NodeRoom> room_;  // Worked out when it is asked for.
  bool keeps_room_ = false;
  std::map<KindIndex, Instant> crowded_until_;

  bool is_leaving_ = false;
  bool has_said_farewell_ = false;
  bool is_out_of_time_ = false;
  bool has_started_tasks_ = false;
};

}  // namespace muster

// Chooses a worker for each task of the backlog.
//
// A task goes to a worker that has room for it by the runner's estimate. Only tasks that take less
// time than the mail does wait at a worker. Lines take their turn, and where one has to wait, later
// ones leave the room that it needs at one worker.
#pragma once

#include <map>
#include <vector>

#include "places/pool/backlog.h"
#include "places/pool/host_records.h"
#include "places/pool/worker_link.h"

namespace muster {

class Placer {
 public:
  struct Options {
    bool is_allocation = false;      // No worker with more time will come.
    Duration mail_time{};            // What a worker's short queue is to last for.
    int64_t most_tasks = INT32_MAX;  // At once, in the whole run.
  };
  using Workers = std::map<TaskId, WorkerLink>;

  // The references must outlive this.
  Placer(const Campaign& campaign, Workers& workers, const HostRecords& hosts, Backlog& backlog)
      : campaign_(campaign), workers_(workers), hosts_(hosts), backlog_(backlog) {}

  void begin(Options options);  // The campaign has its tasks.

  struct Placement {
    TaskId task = 0;
    Ticket ticket = 0;
    TaskId worker = 0;
  };
  // The orders are posted, and not yet sent. `time_for` is what a new worker would ask for.
  using TimeOfWorker = std::function<std::optional<Duration>(const Line&)>;
  std::vector<Placement> place(const TimeOfWorker& time_for,
                               const std::function<bool(TaskId worker)>& is_silent);

  // Whether the worker, which has come, could take the line's tasks if it had room.
  bool suits(const WorkerLink& worker, const Line& line, std::optional<Duration> time_of_new) const;
  bool has_time(const WorkerLink& worker, const Line& line,
                std::optional<Duration> time_of_new) const;
  int64_t most_at_once(StepIndex step) const;
  // The largest kind of each step that waits only for this one to have started.
  const std::vector<const Kind*>& clients_of(StepIndex step) const { return clients_[step]; }
  // The worker that has the line's server, if its tasks can ever run beside that. Else null.
  const WorkerLink* home_of(const Line& line) const;

  void note_success(KindIndex kind, Duration time);
  void note_setback(KindIndex kind) { paces_[kind].successes /= 4; }
  void note_cut(KindIndex kind, Duration time);  // By its worker's end.

 private:
  struct Pace {
    std::optional<Duration> usual;
    Duration least{};  // That a worker must have left.
    int64_t successes = 0;
  };

  void place_line(Line& line, std::vector<WorkerLink*> candidates);
  void place_on_several(Line& line, std::vector<WorkerLink*> candidates);
  void give(Line& line, WorkerLink& worker, const std::vector<std::string>& hosts);
  void keep_to_best(const Line& line, std::vector<WorkerLink*>& candidates) const;
  void await_other_hosts(const Line& line, std::vector<WorkerLink*>& candidates) const;
  Duration time_needed(const WorkerLink& worker, const Line& line) const;
  bool may_queue(const WorkerLink& worker, const Line& line) const;
  NodeRoom room_beside_servers(const WorkerLink& worker) const;
  bool spares_clients(const WorkerLink& worker, const Line& line) const;
  bool spares_judge(const WorkerLink& worker, const Line& line) const;

  const Campaign& campaign_;
  Workers& workers_;
  const HostRecords& hosts_;
  Backlog& backlog_;
  Options options_;
  std::vector<int64_t> tasks_by_step_;
  std::vector<std::vector<const Kind*>> clients_;  // By step.
  std::map<KindIndex, Pace> paces_;
  std::map<std::pair<TaskId, KindIndex>, int64_t> lanes_;  // By worker, within one round.
  std::vector<Placement> placed_;
};

}  // namespace muster

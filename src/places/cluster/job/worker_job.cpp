#include "places/cluster/job/worker_job.h"

#include <algorithm>
#include <deque>
#include <thread>

#include <fmt/core.h>

#include "os/filesystem.h"
#include "os/folder_watch.h"
#include "places/cluster/job/job_orders.h"
#include "places/cluster/job/lease_clock.h"
#include "places/cluster/job/node_executor.h"
#include "places/cluster/job/outside_ends.h"
#include "places/cluster/job/task_slots.h"
#include "probe/provenance/record.h"
#include "schedule/feasibility.h"
#include "worker/worker.h"

namespace muster {
namespace {

using Slot = TaskSlots::Slot;

class WorkerJob : private Worker::Feed {
 public:
  WorkerJob(const JobSetting& setting, const WorkerIdentity& identity, JobSide& side,
            Mailbox& mailbox, mail::Terms terms, Capacity capacity, Duration signal_lag)
      : setting_(setting),
        identity_(identity),
        side_(side),
        mailbox_(mailbox),
        terms_(std::move(terms)),
        capacity_(std::move(capacity)),
        signal_lag_(signal_lag) {
    host_.describe(capacity_);
    host_.adapt_orders([this](Order& order) { side_.adapt(order); });
  }

  // Gives why the worker has left.
  std::string run(const std::vector<WorkerOrder>& first_orders) {
    if (clock_.lease()) mailbox_.post(*clock_.lease());
    mailbox_.post(mail::Offer{identity_.claim.host, capacity_.cpus.value_or(1),
                              capacity_.memory.value_or(Bytes{}), capacity_.cards,
                              capacity_.why_no_cards});
    for (WorkerOrder order : first_orders) std::visit([&](auto& one) { obey(one); }, order);
    for (;;) {
      do {
        admit();
        while (worker_.is_due()) worker_.start_what_fits();
      } while (!arrivals_.empty() && !worker_.has_ready_tasks());
      report_gpu_use();
      if (!slots_.all().empty()) idle_since_ = os::now();
      if (os::now() >= idle_since_ + terms_.idle) close(kLeftForWantOfTasks);
      if (worker_.is_closed() && slots_.all().empty()) break;
      send();
      wait();
    }
    host_.tidy();
    mailbox_.post(mail::Farewell());
    send();
    return why_closed_;
  }

 private:
  void wait() {
    const bool was_idle = slots_.all().empty();
    os::Poller poller;
    outside_.prepare(poller);
    poller.watch(watch_.fd());
    poller.wake_at(std::min({next_look_, next_pulse_, next_judgement()}));
    worker_.prepare(poller);
    host_.prepare(poller);
    poller.wait();

    std::vector<Event> ends = host_.collect(poller);
    report_gpu_use();
    outside_.hear(ends);
    for (Event& end : ends) {
      const TaskIndex index = slots_.index_of(end.task);
      worker_.hear(index, end.what);
      if (signal_lag_ > Duration())
        mailbox_.post(mail::Vacancy{slots_.all().at(index).task.ticket});
      unjudged_.push_back(std::move(end));
    }
    for (; !unjudged_.empty() && os::now() >= next_judgement(); unjudged_.pop_front())
      take_end(unjudged_.front());
    if (!was_idle) idle_since_ = os::now();
    const bool is_time_to_look = os::now() >= next_look_;
    if (is_time_to_look || (poller.is_ready(watch_.fd()) && watch_.drain())) read_orders();
    if (is_time_to_look) {
      next_look_ = os::now() + pace_.interval;
      keep_to_lease();
      give_back_if([&](Instant received) { return os::now() > received + pace_.patience; });
    }
    if (os::now() >= next_pulse_) {
      next_pulse_ = os::now() + pulse_of(is_on_network_).interval;
      setting_.folder.touch_journal(identity_.index);
    }
  }

  // Waits for room on a full disk.
  void send() {
    while (mailbox_.has_unsent() && !is_disowned_) {
      try {
        mailbox_.send();
      } catch (const DiskFullError&) {
        std::this_thread::sleep_for(std::chrono::seconds(1));
      } catch (const FatalError&) {
        if (os::exists_by_now(mailbox_.orders_path())) throw;
        disown();
      }
    }
  }

  // The worker has been given up, or its run moved. Its tasks are another's by now.
  void disown() {
    is_disowned_ = true;
    wind_down(Urgency::kAtOnce, "its run has no use for it any more");
  }

  // Orders.

  void read_orders() {
    auto orders = mailbox_.read_orders();
    if (!orders) return os::exists_by_now(mailbox_.orders_path()) ? void() : disown();
    for (WorkerOrder& order : *orders) std::visit([&](auto& one) { obey(one); }, order);
  }

  void obey(const mail::Terms&) {}
  void obey(const mail::Rating& rating) { host_.rate_card(rating.card, rating.health); }
  void obey(const mail::Dismissal&) { wind_down(Urgency::kAtOnce, "it was dismissed"); }

  void obey(mail::Task& task) {
    if (worker_.is_closed()) return mailbox_.post(mail::News{task.ticket, Returned()});
    arrivals_.push_back({std::move(task), os::now()});
  }

  void obey(const mail::Stop& stop) {
    const auto is_meant = [&](const Slot& slot) { return slot.task.ticket == stop.ticket; };
    if (std::erase_if(arrivals_, is_meant) > 0)
      return mailbox_.post(mail::News{stop.ticket, Returned()});
    const std::optional<TaskIndex> index = slots_.find(stop.ticket);
    if (!index) return;
    Slot& slot = slots_.all().at(*index);
    if (!slot.is_running) {
      worker_.withdraw_if([&](TaskIndex other) { return other == index; });
      give_back(*index, {});
    } else if (stop.urgency != Urgency::kRetract) {
      slot.was_stopped = true;
      host_.stop(slot.order().task, stop.urgency);
    }
  }

  // Tasks.

  void admit() {
    if (arrivals_.empty() || !slots_.can_add(worker_.has_ready_tasks())) return;
    for (Slot& slot : std::exchange(arrivals_, {})) {
      const TaskIndex index = slots_.add(std::move(slot.task), slot.received);
      const Campaign& campaign = slots_.campaign();
      if (const auto lack = lack_for(campaign.kind_of(campaign.tasks[index]).request, capacity_)) {
        give_back(index, {State::kFailed, "cannot start at its worker: " + lack->message});
      } else {
        worker_.enqueue(index);
      }
    }
  }

  void give_back(TaskIndex index, Returned returned) {
    mailbox_.post(mail::News{slots_.all().at(index).task.ticket, std::move(returned)});
    slots_.remove(index);
  }

  // Of the tasks that wait, by when they came.
  void give_back_if(const std::function<bool(Instant)>& is_unwanted) {
    for (; !arrivals_.empty() && is_unwanted(arrivals_.front().received); arrivals_.pop_front())
      mailbox_.post(mail::News{arrivals_.front().task.ticket, Returned()});
    std::vector<TaskIndex> unwanted;
    for (const auto& [index, slot] : slots_.all()) {
      if (!slot.is_running && is_unwanted(slot.received)) unwanted.push_back(index);
    }
    if (unwanted.empty()) return;
    worker_.withdraw_if(
        [&](TaskIndex index) { return std::ranges::binary_search(unwanted, index); });
    for (const TaskIndex index : unwanted) give_back(index, {});
  }

  bool start(Assignment assignment) override {
    Slot& slot = slots_.all().at(assignment.task);
    const JobTask& job_task = slot.task.job_task;
    if (is_disowned_ || os::now() + slot.task.time >= clock_.end()) {
      give_back(assignment.task, {});
      return false;
    }
    for (const Order& order : job_task.orders)
      assignment.first_ports.push_back(order.start.allocation.first_port);
    assignment.allocation.cpu_share = std::min(slot.task.cpu_share, capacity_.machine_cpus);
    assignment.make_order = [&](uint32_t, const Allocation& allocation) {
      return order_for(job_task, allocation);
    };
    assignment.record = [&](const Order& order) {
      mailbox_.post(mail::News{slot.task.ticket, order.start});
      slot.is_running = true;
      send();
    };
    try {
      host_.submit(assignment);
    } catch (const FatalError&) {
      throw;
    } catch (const Error& error) {
      give_back(assignment.task, {State::kPending, error.what()});
      return false;
    }
    if (is_disowned_) host_.stop(job_task.task(), Urgency::kAtOnce);
    return true;
  }

  // A task may answer the cluster's TERM with any exit code, before its worker has had the signal.
  Instant next_judgement() const {
    if (unjudged_.empty()) return Instant::max();
    const Duration age =
        os::wall_clock() - std::get<AttemptEnded>(unjudged_.front().what).outcome.at;
    const bool is_clear = age >= signal_lag_ || age < Duration() || outside_.is_cut();
    return is_clear ? Instant() : os::now() + signal_lag_ - age;
  }

  void take_end(Event& event) {
    const TaskIndex index = slots_.index_of(event.task);
    const Slot& slot = slots_.all().at(index);
    auto& end = std::get<AttemptEnded>(event.what);
    if (!slot.was_stopped) explain_end(slot, end.outcome);
    outside_.check_memory(end.outcome);
    mailbox_.post(mail::News{slot.task.ticket, std::move(end)});
    slots_.remove(index);
  }

  // It is not a task's fault that its worker has to go.
  void explain_end(const Slot& slot, Outcome& outcome) {
    const Order& order = slot.order();
    const bool has_exited = outcome.ending == Ending::kExited;
    const bool may_have_saved = slot.was_asked_to_save && has_exited && outcome.exit_code == 0;
    const bool was_ended = has_stopped_all_ && outcome.ending == Ending::kCancelled;
    if (!outside_.judge(order, outcome) && !may_have_saved && !was_ended) return;
    const bool has_saved = order.saves && outcome.exit_code == order.saves->exit_code;
    outcome.ending = has_saved ? Ending::kSaved : Ending::kPreempted;
    outcome.reason =
        fmt::format("its worker left, as {}{}", why_closed_.empty() ? kOutOfTime : why_closed_,
                    has_saved ? ", and it has saved" : "");
  }

  void report_gpu_use() {
    for (const GpuReport& report : host_.take_gpu_reports()) mailbox_.post(report);
  }

  // Leaving.

  void keep_to_lease() {
    const auto is_due = [&](const Slot& slot) {
      return slot.is_running && !slot.was_asked_to_save && slot.order().saves &&
             os::now() >= clock_.save_at(slot.order());
    };
    const bool has_due_task = std::ranges::any_of(slots_.all(), is_due, &SlotEntry::second);
    if (has_stopped_all_ || (!has_due_task && os::now() < clock_.end())) return;
    if (clock_.renew()) return mailbox_.post(clock_.lease().value_or(mail::Lease()));
    if (os::now() >= clock_.end()) return wind_down(Urgency::kGentle, kOutOfTime);
    for (auto& [index, slot] : slots_.all()) {
      if (!is_due(slot)) continue;
      slot.was_asked_to_save = true;
      host_.stop(slot.order().task, Urgency::kSave);
    }
  }

  void close(std::string_view why) {
    if (worker_.is_closed()) return;
    why_closed_ = why;
    mailbox_.post(mail::Closing{why == kOutOfTime});
    give_back_if([](Instant) { return true; });
    worker_.close();
  }

  void wind_down(Urgency urgency, std::string_view why) {
    close(why);
    has_stopped_all_ |= urgency != Urgency::kSave;
    for (auto& [index, slot] : slots_.all()) {
      slot.was_asked_to_save |= slot.order().saves.has_value();
      host_.stop(slot.order().task, urgency);
    }
  }

  void heed_cluster(Urgency urgency) {
    wind_down(urgency,
              urgency == Urgency::kSave ? "its job was about to be ended" : "its job was ended");
  }

  using SlotEntry = std::pair<const TaskIndex, Slot>;
  static constexpr std::string_view kOutOfTime = "its time was up";

  const JobSetting& setting_;
  const WorkerIdentity& identity_;
  JobSide& side_;
  Mailbox& mailbox_;
  mail::Terms terms_;
  Capacity capacity_;
  Duration signal_lag_;
  bool is_on_network_ = os::is_on_network(setting_.folder.path());
  MailPace pace_ = mail_pace_of(is_on_network_);
  OutsideEnds outside_{side_, {std::bind_front(&WorkerJob::heed_cluster, this)}};
  LeaseClock clock_{side_, identity_.stand_in.order().time_limit, identity_.stand_in.order().grace};
  os::FolderWatch watch_{mailbox_.orders_path()};
  SilentObserver observer_;
  TaskSlots slots_{setting_.manifest.run_dir, terms_.wants_cards};
  NodeExecutor host_{setting_, slots_.campaign(), terms_.gpus, capacity_, observer_};
  Worker worker_{slots_.campaign(), capacity_, host_, *this};

  std::deque<Slot> arrivals_;
  std::deque<Event> unjudged_;  // Attempts that have ended, and no longer take room.
  Instant next_look_;
  Instant next_pulse_;
  Instant idle_since_ = os::now();
  std::string why_closed_;
  bool has_stopped_all_ = false;
  bool is_disowned_ = false;
};

bool has_run_before(const std::string& journal) {
  int64_t offset = 0;
  return std::ranges::any_of(read_journal(journal, offset).value_or(std::vector<JobRecord>()),
                             [](const JobRecord& record) {
                               return std::holds_alternative<job_record::Start>(record.what);
                             });
}

}  // namespace

int run_worker(const Cluster& cluster, const JobSetting& setting, const WorkerIdentity& identity) {
  const std::string journal = setting.folder.journal(identity.index);
  const bool syncs = os::is_on_network(journal);
  const TaskId id = identity.stand_in.task();
  const auto record_end = [&](Ending ending, std::string reason) {
    const Outcome outcome{
        .ending = ending, .at = os::wall_clock(), .exit_code = 0, .reason = std::move(reason)};
    if (os::exists(journal))
      append_to_journal(journal, {{id, job_record::End{{1, outcome}}}}, syncs);
    return 0;
  };
  // The runner may have given the tasks of its first life to others.
  if (has_run_before(journal)) return record_end(Ending::kLost, "its job was started again");

  const std::string folder = workers_folder(setting.manifest.run_dir, setting.manifest.place);
  os::refresh_folder(folder);
  Mailbox mailbox(folder, setting.folder.batch(), id, syncs);
  const auto orders = mailbox.read_orders().value_or(std::vector<WorkerOrder>());
  const auto* given = orders.empty() ? nullptr : std::get_if<mail::Terms>(&orders.front());
  if (given == nullptr) return 0;
  mail::Terms terms = *given;
  terms.gpus.has_cards_to_itself = cluster.guards_cards();
  terms.wants_cards &= terms.gpus.devices || cluster.may_have_cards();
  if (cluster.shares_jobs()) terms.gpus.shares_with = identity.claim.job;

  // Entering the job changes the variables that tell of it.
  Capacity capacity =
      capacity_of(cluster, identity.stand_in.order().start.allocation.request, terms);
  const std::unique_ptr<JobSide> side = cluster.enter_job(setting);
  ::setenv("MUSTER_JOB", identity.claim.alias.c_str(), 1);
  record_machine(setting.manifest.run_dir);
  WorkerJob job(setting, identity, *side, mailbox, std::move(terms), std::move(capacity),
                cluster.signal_lag());
  append_to_journal(journal, {{id, job_record::Start{{.serial = 1, .at = os::wall_clock()}}}},
                    syncs);
  return record_end(Ending::kExited, job.run(orders));
}

}  // namespace muster

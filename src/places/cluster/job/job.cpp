#include "places/cluster/job/job.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/errors.h"
#include "os/filesystem.h"
#include "os/limits.h"
#include "os/path.h"
#include "os/ports.h"
#include "os/process.h"
#include "os/token.h"
#include "places/cluster/job/job_progress.h"
#include "places/cluster/job/travel.h"
#include "places/cluster/watched_job.h"
#include "places/htcondor/htcondor.h"
#include "places/slurm/slurm.h"
#include "probe/provenance/record.h"
#include "schedule/feasibility.h"
#include "schedule/scheduler.h"
#include "worker/gpu_allocator.h"
#include "worker/host.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Entry = JobProgress::Entry;

constexpr int kWarningSignal = SIGUSR1;  // The cluster's, that the job is about to be ended.
constexpr Duration kRequestInterval = 500ms;
constexpr Duration kNetworkRequestInterval = 3s;  // Thousands of jobs may be asking one server.

// On the node, since the job's journal has all that must last.
class ScratchFolder {
 public:
  ScratchFolder()
      : path_(os::join_path(os::variable("TMPDIR").value_or("/tmp"), "muster-" + os::new_token())) {
    if (!os::is_folder(os::parent_of(path_))) path_ = os::join_path("/tmp", os::name_of(path_));
    os::make_folders(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { ::rmdir(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Campaign campaign_of(std::vector<Entry>& entries, const Manifest& manifest) {
  Campaign campaign;
  campaign.run_dir = manifest.run_dir;
  campaign.steps.push_back({"job"});
  for (const Entry& entry : entries) {
    const Order& order = entry.ticket.order();
    Request request = order.start.allocation.request;
    request.nodes = 0;
    request.gpu.overflows = entry.ticket.progress.overflows;
    campaign.tasks.push_back({.kind = campaign.intern({.request = request}),
                              .id = order.task,
                              .folder = os::relative_path(order.dir, manifest.run_dir)});
  }
  return campaign;
}

class Job {
 public:
  Job(const SubmissionFolder& folder, int index, const Manifest& manifest, JobProgress& progress)
      : folder_(folder),
        index_(index),
        progress_(progress),
        request_interval_(os::is_on_network(folder.path()) ? kNetworkRequestInterval
                                                           : kRequestInterval),
        campaign_(campaign_of(progress.entries(), manifest)),
        capacity_{.tasks = manifest.lanes},
        gpus_(campaign_, {.has_cards_to_itself = true}, silence_),
        executor_(scratch_.path(), false) {
    gpus_.describe(capacity_);
    // The cluster has given what was asked for, even where Muster cannot see it.
    for (Kind& kind : campaign_.kinds) {
      if (kind.request.gpu.count > std::ssize(capacity_.cards)) kind.request.gpu = {};
    }
  }

  // Gives false if the cluster has ended the job.
  bool run() {
    obey_requests();
    NeedsCheck needs(std::string(os::parent_of(folder_.path())));
    for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) admit(index, needs);
    while (!running_.empty() || (scheduler_.has_queue() && !is_ending_)) {
      const Decisions decisions = is_ending_ ? Decisions() : decide();
      if (running_.empty() && !decisions.waiting.empty()) break;  // They do not fit here.
      if (!running_.empty()) wait();
    }
    progress_.write();
    executor_.tidy();
    return !is_cut_;
  }

 private:
  void admit(TaskIndex index, NeedsCheck& needs) {
    Entry& entry = progress_.entries()[index];
    if (entry.is_given_up) return;
    if (auto objection = needs.objection_to(entry.ticket))
      return progress_.give_back(entry, std::move(*objection));
    if (const auto lack = lack_for(campaign_.kind_of(campaign_.tasks[index]).request, capacity_))
      return progress_.give_back(entry,
                                 {State::kFailed, "cannot start in its job: " + lack->message});
    scheduler_.enqueue(index);
  }

  // The ends that have come and the next starts share one write.
  Decisions decide() {
    if (scheduler_.has_queue_for_gpus()) gpus_.sample();
    Decisions decisions = scheduler_.decide(gpus_.state());
    std::vector<std::pair<TaskIndex, Order>> orders;
    for (const Placement& placement : decisions.start) {
      Entry& entry = progress_.entries()[placement.task];
      auto order = order_for(entry.ticket, placement);
      if (!order) {
        scheduler_.release(placement.task);
        progress_.give_back(
            entry, {State::kPending,
                    "given back by its job, which had no command for these ports or this attempt"});
        decisions.waiting.clear();
        continue;
      }
      progress_.start(entry, order->start, !has_waited_);
      running_[placement.task] = order->start.allocation;
      orders.emplace_back(placement.task, std::move(*order));
    }
    progress_.write();
    for (auto& [index, order] : orders) {
      order.start.supervisor = executor_.free_supervisor();
      gpus_.claim(index, order.start, os::join_path(scratch_.path(), order.start.supervisor),
                  false);
      executor_.start(order);
    }
    return decisions;
  }

  std::optional<Order> order_for(const JobTask& ticket, const Placement& placement) const {
    const uint32_t attempt = ticket.progress.attempts + 1;
    const auto fitting = std::ranges::find_if(ticket.orders, [&](const Order& order) {
      return (!ticket.varies_by_attempt || order.attempt == attempt) &&
             has_free_ports(order.start.allocation);
    });
    if (fitting == ticket.orders.end()) return std::nullopt;
    Order order = *fitting;
    order.attempt = attempt;
    order.is_in_job = true;
    order.start.serial = ticket.progress.serial + 1;
    order.start.at = os::wall_clock();
    order.start.allocation.cards = placement.allocation.cards;
    order.start.allocation.request.gpu.overflows = ticket.progress.overflows;
    // Each task has all of the job's cards, under the names that the cluster has given them.
    if (order.start.allocation.request.gpu.is_wanted())
      GpuAllocator::add_sharing_variables(order.start.allocation, order.command.env);
    return order;
  }

  bool has_free_ports(const Allocation& wanted) const {
    for (int port = wanted.first_port; port < wanted.first_port + wanted.request.ports; ++port) {
      const auto holds = [&](const auto& other) {
        return port >= other.second.first_port &&
               port < other.second.first_port + other.second.request.ports;
      };
      if (os::is_bound(port) || std::ranges::any_of(running_, holds)) return false;
    }
    return true;
  }

  void wait() {
    has_waited_ = true;
    os::Poller poller;
    poller.watch(signals_.fd());
    poller.wake_at(next_request_look_);
    poller.wake_at(gpus_.next_sample(false));
    executor_.prepare(poller);
    poller.wait();

    for (const int signal : signals_.take()) {
      if (signal == kWarningSignal) {
        wind_down(Urgency::kSave);
      } else if (!std::exchange(is_cut_, true)) {
        wind_down(Urgency::kGentle);
      }
    }
    for (Event& event : executor_.collect(poller))
      take_end(event.task, std::get<AttemptEnded>(event.what).outcome);
    if (const auto due = gpus_.next_sample(false); due && os::now() >= *due) gpus_.sample();
    if (os::now() >= next_request_look_) obey_requests();
    is_ending_ |= !os::exists(folder_.path());  // The run has been moved.
    if (is_ending_ || !scheduler_.has_queue()) progress_.write();
  }

  void wind_down(Urgency urgency) {
    is_ending_ = true;
    for (const auto& [index, allocation] : running_)
      executor_.stop(campaign_.tasks[index].id, urgency);
  }

  void take_end(TaskId task, Outcome& outcome) {
    const auto index = static_cast<TaskIndex>(progress_.index_of(task));
    Entry& entry = progress_.entries()[index];
    running_.erase(index);
    scheduler_.release(index);
    gpus_.release(index, outcome);
    const bool was_ended = outcome.ending == Ending::kLost || outcome.ending == Ending::kCancelled;
    if (is_cut_ && was_ended && !stopped_.contains(task))
      return progress_.cut(entry, std::move(outcome));

    const bool has_failed = outcome.ending == Ending::kExited && outcome.exit_code != 0;
    if (has_failed && has_new_memory_kills()) {
      outcome.ending = Ending::kOutOfMemory;
      outcome.reason = "its job ran out of memory; raise 'memory'";
    }
    progress_.end(entry, std::move(outcome));
  }

  bool has_new_memory_kills() {
    const int64_t kills = os::out_of_memory_kills();
    return std::exchange(memory_kills_, kills) < kills;
  }

  void obey_requests() {
    next_request_look_ = os::now() + request_interval_;
    const std::vector<StopRequest> requests = folder_.stop_requests(index_);
    if (requests.size() <= obeyed_) return;
    for (; obeyed_ < requests.size(); ++obeyed_) {
      const StopRequest& request = requests[obeyed_];
      if (request.task == kEveryTask) {
        for (Entry& entry : progress_.entries()) stop(entry, request.urgency);
        continue;
      }
      Entry& entry = progress_.entries()[progress_.index_of(request.task)];
      const bool is_too_late = entry.is_open && request.urgency == Urgency::kRetract;
      if (!is_too_late) stop(entry, request.urgency);
    }
    scheduler_.withdraw_if([&](TaskIndex index) { return progress_.entries()[index].is_given_up; });
    progress_.write();
  }

  void stop(Entry& entry, Urgency urgency) {
    stopped_.insert(entry.ticket.task());
    if (entry.is_open) {
      executor_.stop(entry.ticket.task(), urgency);
    } else if (!entry.is_given_up) {
      progress_.give_back(entry, fate_after(urgency));
    }
  }

  const SubmissionFolder& folder_;
  int index_;
  JobProgress& progress_;
  Duration request_interval_;
  os::Signals signals_{SIGTERM, SIGINT, SIGHUP, kWarningSignal};
  ScratchFolder scratch_;
  SilentObserver silence_;
  Campaign campaign_;
  Capacity capacity_;
  GpuAllocator gpus_;
  Scheduler scheduler_{campaign_, capacity_};
  HostExecutor executor_;

  std::map<TaskIndex, Allocation> running_;
  std::set<TaskId> stopped_;
  size_t obeyed_ = 0;
  Instant next_request_look_;
  int64_t memory_kills_ = os::out_of_memory_kills();
  bool has_waited_ = false;
  bool is_ending_ = false;  // Nothing more is to start.
  bool is_cut_ = false;
};

// To the job's next start, or else to the runner. Gives the job's exit code.
int pass_on_the_rest(JobProgress& progress, const Manifest& manifest, const std::string& job) {
  const bool has_more = !std::ranges::all_of(progress.entries(), &Entry::is_given_up);
  const bool has_advanced = progress.starts() > 0;
  if (has_more && has_advanced && manifest.stands_alone) {
    if (manifest.place != Place::kSlurm) return kAgainExitCode;
    if (slurm::requeue(job)) return 0;
  }
  for (Entry& entry : progress.entries()) {
    if (entry.is_given_up) continue;
    progress.give_back(entry, has_advanced
                                  ? Returned{State::kPending, "given back by its job"}
                                  : Returned{State::kFailed, "its job had no room for it"});
  }
  progress.write();
  return 0;
}

}  // namespace

int run_job(const std::string& submission_folder, int index, const std::string& id) {
  const SubmissionFolder folder(os::real_path(submission_folder));
  const auto contents = folder.read();
  if (!contents) return 0;  // A straggler of a run that has ended.
  Manifest manifest = contents->manifest;
  const bool is_slurm = manifest.place == Place::kSlurm;
  const job_record::Claim claim =
      is_slurm ? slurm::own_job() : job_record::Claim{id, os::Host::here().name, id};
  if (!claim_journal(folder.journal(index), claim)) return 0;
  is_slurm ? slurm::prepare_environment() : htcondor::prepare_environment(folder);

  std::vector<JobTask> tickets = folder.tickets(index);
  if (manifest.travels_from) {
    const std::string sandbox = os::real_path(".");
    for (JobTask& ticket : tickets) {
      for (Order& order : ticket.orders) move_into(sandbox, manifest, order);
    }
    manifest.run_dir = os::normal_path(folder.path() + "/../../..");
  }
  record_machine(manifest.run_dir);
  JobProgress progress(folder.journal(index), std::move(tickets), manifest.stands_alone,
                       os::is_on_network(folder.path()));

  if (!Job(folder, index, manifest, progress).run()) return 0;

  return pass_on_the_rest(progress, manifest, claim.job);
}

}  // namespace muster

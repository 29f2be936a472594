#include "places/cluster/job/job.h"

#include <algorithm>
#include <csignal>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/limits.h"
#include "os/path.h"
#include "os/process.h"
#include "os/scratch_folder.h"
#include "places/cluster/job/job_orders.h"
#include "places/cluster/job/job_progress.h"
#include "places/cluster/job/limit_watch.h"
#include "places/cluster/job/outside_ends.h"
#include "places/cluster/job/travel.h"
#include "places/cluster/job/worker_job.h"
#include "probe/provenance/record.h"
#include "schedule/feasibility.h"
#include "worker/host.h"
#include "worker/worker.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Entry = JobProgress::Entry;

constexpr Duration kRequestInterval = 500ms;
constexpr Duration kNetworkRequestInterval = 3s;  // Thousands of jobs may be asking one server.

// The scratch folder is on the node, since the job's journal has all that must last.
std::string scratch_prefix() {
  const std::string wanted = os::variable("TMPDIR").value_or("");
  return os::join_path(os::is_folder(wanted) ? wanted : "/tmp", "muster-");
}

class Job : private Worker::Feed {
 public:
  Job(const JobSetting& setting, int index, JobSide& side, JobProgress& progress, int cpus)
      : setting_(setting),
        index_(index),
        side_(side),
        progress_(progress),
        campaign_(campaign_of(progress.entries(), setting.manifest)),
        capacity_{.tasks = setting.manifest.lanes, .machine_cpus = cpus} {
    host_.describe(capacity_);
    host_.adapt_orders([this](Order& order) { adapt(order); });
    // The cluster has given what was asked for, even where Muster cannot see it.
    for (Kind& kind : campaign_.kinds) {
      if (kind.request.gpu.count > std::ssize(capacity_.cards)) kind.request.gpu = {};
    }
  }

  // Gives false if the cluster has ended the job.
  bool run() {
    // An NFS client remembers for a minute that a file was not there.
    if (is_on_network_) append_to_file(folder_.file_of_job(index_, "stop"), "");
    obey_requests();
    NeedsCheck needs(std::string(os::parent_of(folder_.path())));
    for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) admit(index, needs);
    for (;;) {
      while (worker_.is_due()) worker_.start_what_fits();
      progress_.write();
      if (running_.empty()) break;  // Whatever is left does not fit here.
      wait();
    }
    host_.tidy();
    return !outside_.is_cut();
  }

 private:
  void admit(TaskIndex index, NeedsCheck& needs) {
    Entry& entry = progress_.entries()[index];
    if (entry.is_given_up) return;
    if (auto objection = needs.objection_to(entry.job_task))
      return progress_.give_back(entry, std::move(*objection));
    if (const auto lack = lack_for(campaign_.kind_of(campaign_.tasks[index]).request, capacity_))
      return progress_.give_back(entry,
                                 {State::kFailed, "cannot start in its job: " + lack->message});
    worker_.enqueue(index);
  }

  bool start(Assignment assignment) override {
    Entry& entry = progress_.entries()[assignment.task];
    for (const Order& order : entry.job_task.orders)
      assignment.first_ports.push_back(order.start.allocation.first_port);
    assignment.make_order = [&](uint32_t, const Allocation& allocation) {
      return order_for(entry.job_task, allocation);
    };
    assignment.record = [&](const Order& order) {
      progress_.start(entry, order.start, !has_waited_);
      progress_.write();
      const std::optional<Duration>& given = setting_.manifest.given_time;
      if (given && setting_.task_count == 1) limit_ = LimitWatch(order, *given, os::now());
    };
    try {
      host_.submit(assignment);
    } catch (const FatalError&) {
      throw;
    } catch (const Error&) {
      progress_.give_back(
          entry, {State::kPending,
                  "given back by its job, which had no command for these ports or this attempt"});
      return false;
    }
    running_.insert(entry.job_task.task());
    return true;
  }

  void adapt(Order& order) {
    std::vector<std::string> names;
    for (const Card& card : capacity_.cards) {
      if (std::ranges::count(order.start.allocation.cards, card.id) > 0)
        names.push_back(card.id.starts_with("GPU-") ? card.id : card.label);
    }
    if (setting_.manifest.picks_cards && !names.empty())
      offer(order.command.env, "CUDA_VISIBLE_DEVICES", join(names, ","));
    side_.adapt(order);
  }

  void wait() {
    has_waited_ = true;
    os::Poller poller;
    outside_.prepare(poller);
    poller.wake_at(std::min(next_request_look_, next_pulse_));
    poller.wake_at(limit_.next_look());
    worker_.prepare(poller);
    host_.prepare(poller);
    poller.wait();

    std::vector<Event> events = host_.collect(poller);
    outside_.hear(events);
    for (Event& event : events) take_end(event);
    if (os::now() >= next_request_look_) obey_requests();
    if (os::now() >= next_pulse_) show_life();
    if (os::now() >= limit_.next_look().value_or(Instant::max())) follow_time_limit();
    if (!os::exists(folder_.path())) worker_.close();  // The run has been moved.
  }

  void show_life() {
    next_pulse_ = os::now() + pulse_of(is_on_network_).interval;
    folder_.touch_journal(index_);
  }

  void follow_time_limit() {
    if (running_.empty()) return;
    const std::optional<Duration> limit = side_.time_limit();
    host_.extend_time(*running_.begin(), limit_.take(limit, os::now()));
  }

  OutsideEnds::Reactions reactions() {
    OutsideEnds::Reactions reactions{std::bind_front(&Job::wind_down, this)};
    if (!setting_.is_job_script) return reactions;
    reactions.pass_on = [this](int signal) {
      for (const TaskId task : running_) host_.pass_signal(task, signal);
    };
    return reactions;
  }

  void wind_down(Urgency urgency) {
    worker_.close();
    for (const TaskId task : running_) host_.stop(task, urgency);
  }

  void take_end(Event& event) {
    const auto index = static_cast<TaskIndex>(progress_.index_of(event.task));
    Entry& entry = progress_.entries()[index];
    running_.erase(event.task);
    worker_.hear(index, event.what);
    Outcome& outcome = std::get<AttemptEnded>(event.what).outcome;
    if (!stopped_.contains(event.task) && outside_.judge(entry.job_task.order(), outcome))
      return progress_.cut(entry, std::move(outcome));
    outside_.check_memory(outcome);
    progress_.end(entry, std::move(outcome));
  }

  void obey_requests() {
    next_request_look_ = os::now() + (is_on_network_ ? kNetworkRequestInterval : kRequestInterval);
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
    worker_.withdraw_if([&](TaskIndex index) { return progress_.entries()[index].is_given_up; });
    progress_.write();
  }

  void stop(Entry& entry, Urgency urgency) {
    stopped_.insert(entry.job_task.task());
    if (entry.is_open) {
      host_.stop(entry.job_task.task(), urgency);
    } else if (!entry.is_given_up) {
      progress_.give_back(entry, fate_after(urgency));
    }
  }

  const JobSetting& setting_;
  const SubmissionFolder& folder_ = setting_.folder;
  int index_;
  JobSide& side_;
  JobProgress& progress_;
  bool is_on_network_ = os::is_on_network(folder_.path());
  OutsideEnds outside_{side_, reactions()};
  SilentObserver observer_;
  Campaign campaign_;
  Capacity capacity_;
  HostExecutor host_{setting_.scratch,
                     campaign_,
                     {.has_cards_to_itself = true, .leaves_names_alone = true},
                     observer_};
  Worker worker_{campaign_, capacity_, host_, *this};

  std::set<TaskId> running_;
  std::set<TaskId> stopped_;
  size_t obeyed_ = 0;
  Instant next_request_look_;
  Instant next_pulse_;
  LimitWatch limit_;
  bool has_waited_ = false;
};

// Leaves the unfinished tasks to the job's next start, or else to the runner. Gives the job's exit
// code.
int pass_on_the_rest(JobSide& side, JobProgress& progress, const Manifest& manifest) {
  const bool has_more = !std::ranges::all_of(progress.entries(), &Entry::is_given_up);
  const bool has_advanced = progress.starts() > 0;
  if (has_more && has_advanced && manifest.stands_alone && progress.restarts() < kMostRestarts) {
    if (const auto exit_code = side.requeue()) return *exit_code;
  }
  for (Entry& entry : progress.entries()) {
    if (entry.is_given_up) continue;
    progress.give_back(entry, has_advanced
                                  ? Returned{State::kPending, "given back by its job"}
                                  : Returned{State::kFailed, "its job had no room for it"});
  }
  progress.write();
  const std::optional<int> failure = progress.failure();
  return failure ? side.exit_code_after_failure(*failure) : 0;
}

}  // namespace

int run_job(const Cluster& cluster, const std::string& submission_folder, int index,
            const std::string& id) {
  const SubmissionFolder folder(os::real_path(submission_folder));
  const auto contents = folder.read();
  if (!contents) return 0;  // The job has started after its run ended.
  Manifest manifest = contents->manifest;
  const job_record::Claim claim = cluster.own_job(id);
  if (!claim_journal(folder.journal(index), claim)) return 0;

  std::vector<JobTask> job_tasks = folder.job_tasks(index);
  const int cpus = std::min(cluster.own_cpus().value_or(INT32_MAX), os::usable_cpus());
  const os::ScratchFolder scratch(scratch_prefix());
  if (manifest.is_for_workers && !job_tasks.empty())
    return run_worker(cluster, {folder, manifest, scratch.path()},
                      {index, claim, job_tasks.front()});
  const JobSetting setting{folder, manifest, scratch.path(), job_tasks.size(),
                           !job_tasks.empty() && job_tasks.front().order().command.is_job_script};
  const std::unique_ptr<JobSide> side = cluster.enter_job(setting);
  ::setenv("MUSTER_JOB", claim.job.c_str(), 1);
  if (manifest.travels_from) {
    const std::string sandbox = os::real_path(".");
    for (JobTask& job_task : job_tasks) {
      for (Order& order : job_task.orders) move_into(sandbox, manifest, order);
    }
    manifest.run_dir = os::normal_path(folder.path() + "/../../..");
  }
  record_machine(manifest.run_dir);
  JobProgress progress(folder.journal(index), std::move(job_tasks), manifest.stands_alone,
                       os::is_on_network(folder.path()));

  if (!Job(setting, index, *side, progress, cpus).run())
    return side->exit_code_after_failure(128 + SIGTERM);
  return pass_on_the_rest(*side, progress, manifest);
}

}  // namespace muster

// A real runner with simulated workers, as two processes that share a folder:
//
//   many_workers runner FOLDER WORKERS CPUS     launches FOLDER/c.yaml
//   many_workers workers FOLDER CPUS SECONDS
//
// The workers start no process. A task takes SECONDS, and its folder is a link to FOLDER/task.
#include <unistd.h>

#include <deque>
#include <list>

#include <fmt/core.h>

#include "engine/launch.h"
#include "formats/native/source.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "places/cluster/cluster_place.h"
#include "places/cluster/protocol/mailbox.h"

namespace muster {
namespace {

constexpr const char* kPlace = "simulated";

class SimulatedCluster : public Cluster {
 public:
  std::string name() const override { return kPlace; }
  std::string title() const override { return kPlace; }
  bool spans_nodes() const override { return false; }
  std::optional<SiteLimits> limits(const SiteSettings&, const std::stop_token&) const override {
    return SiteLimits();
  }
  std::string describe(const Submission&) const override { return ""; }
  Receipt submit(const Delivery&, const std::stop_token&) const override {
    return {Receipt::Verdict::kAccepted, "1"};
  }
  Report query(const std::vector<Question>& questions, const std::stop_token&) const override {
    Report report;
    for (const Question& question : questions) {
      for (const auto& [index, job] : question.jobs)
        report.statuses[question.name][index] = {.phase = JobStatus::Phase::kRunning};
    }
    return report;
  }
  bool cancel(const std::vector<std::string>&, const std::vector<Sent>&,
              const std::stop_token&) const override {
    return true;
  }
  std::string id_of(const Sent&, int job, int) const override { return std::to_string(job); }
  job_record::Claim own_job(const std::string&) const override { return {}; }
  std::optional<int> own_cpus() const override { return std::nullopt; }
  std::unique_ptr<JobSide> enter_job(const JobSetting&) const override { return nullptr; }
};

int run_runner(const std::string& folder, int workers, int cpus) {
  const Place place = cluster_place([] { return std::make_unique<SimulatedCluster>(); });
  LaunchOptions options;
  options.places.place = &place;
  options.places.sites[kPlace].workers = {workers, cpus};
  Diagnostics diagnostics;
  const auto source = native::read_campaign_file(folder + "/c.yaml", {}, diagnostics);
  SilentObserver observer;
  const RunEnd end = launch(*source, RunFolder(folder + "/run"), options, diagnostics, observer);
  return end == RunEnd::kSucceeded ? 0 : 1;
}

class SimulatedWorker {
 public:
  SimulatedWorker(const std::string& home, SubmissionFolder folder, int index, TaskId id, int cpus)
      : sample_(home + "/task"),
        folder_(std::move(folder)),
        index_(index),
        id_(id),
        cpus_(cpus),
        mailbox_(workers_folder(home + "/run", kPlace), folder_.batch(), id) {
    const std::string name = std::to_string(index);
    claim_journal(folder_.journal(index), {name, fmt::format("node{}", id), name});
    append_to_journal(folder_.journal(index), {{id, job_record::Start{{.serial = 1}}}}, false);
    mailbox_.post(mail::Offer{fmt::format("node{}", id), cpus, 1_GiB});
  }

  // Gives false once the worker has left.
  bool work(Duration task_time) {
    folder_.touch_journal(index_);
    const auto orders = mailbox_.read_orders();
    if (!orders) return false;
    for (const WorkerOrder& order : *orders) {
      if (const auto* task = std::get_if<mail::Task>(&order)) waiting_.push_back(*task);
      if (std::holds_alternative<mail::Dismissal>(order)) return leave();
    }
    const Timestamp now = os::wall_clock();
    for (; !running_.empty() && running_.front().second + task_time <= now; running_.pop_front()) {
      const Outcome outcome{.at = now, .exit_code = 0, .cpu_time = task_time};
      mailbox_.post(mail::News{running_.front().first, AttemptEnded{1, outcome}});
    }
    for (; !waiting_.empty() && std::ssize(running_) < cpus_; waiting_.pop_front()) {
      Order order = waiting_.front().job_task.order();
      os::make_folders(os::parent_of(order.dir));
      if (::symlink(sample_.c_str(), order.dir.c_str()) != 0) os::throw_errno("link", order.dir);
      order.start.at = now;
      mailbox_.post(mail::News{waiting_.front().ticket, order.start});
      running_.emplace_back(waiting_.front().ticket, now);
    }
    mailbox_.send();
    return true;
  }

 private:
  bool leave() {
    mailbox_.post(mail::Farewell());
    mailbox_.send();
    append_to_journal(folder_.journal(index_), {{id_, job_record::End{{1, {.exit_code = 0}}}}},
                      false);
    return false;
  }

  std::string sample_;
  SubmissionFolder folder_;
  int index_;
  TaskId id_;
  int cpus_;
  Mailbox mailbox_;
  std::deque<mail::Task> waiting_;
  std::deque<std::pair<Ticket, Timestamp>> running_;
};

// Until it is killed.
[[noreturn]] void run_workers(const std::string& home, int cpus, Duration task_time) {
  std::set<std::string> started;
  std::list<SimulatedWorker> workers;
  for (;;) {
    const Instant next = os::now() + mail_pace_of(true).interval;
    for (const std::string& name : os::list_folder(jobs_folder(home + "/run"))) {
      const SubmissionFolder folder(os::join_path(jobs_folder(home + "/run"), name));
      const auto contents =
          started.contains(name) || folder.sent().empty() ? std::nullopt : folder.read();
      if (!contents) continue;
      started.insert(name);
      for (int index = 0; index < std::ssize(contents->tasks); ++index)
        workers.emplace_back(home, folder, index, contents->tasks[index].front(), cpus);
    }
    workers.remove_if([&](SimulatedWorker& worker) { return !worker.work(task_time); });
    os::sleep_for(next - os::now());
  }
}

}  // namespace
}  // namespace muster

int main(int count, char** words) {
  if (count != 5) return 2;
  const int first = std::atoi(words[3]);
  const int second = std::atoi(words[4]);
  if (std::string_view(words[1]) == "runner") return muster::run_runner(words[2], first, second);
  muster::run_workers(words[2], first, std::chrono::seconds(second));
}

// A cluster whose jobs are workers that run no process. They talk to the real pool through real
// files, and each side sees what the other has written only after a lag.
#pragma once

#include <deque>
#include <memory>
#include <random>

#include "engine/fake_place/site.h"
#include "places/cluster/cluster_place.h"
#include "places/cluster/protocol/mailbox.h"

namespace muster::fake {

// Does things late, and in their order.
class Lag {
 public:
  Lag(Site& site, std::function<Duration()> draw) : site_(site), draw_(std::move(draw)) {}

  void operator()(std::function<void()> action) {
    last_ = std::max(last_, site_.now() + draw_());
    site_.after(last_ - site_.now(), std::move(action));
  }

 private:
  Site& site_;
  std::function<Duration()> draw_;
  Instant last_;
};

class WorkerProcess {
 public:
  static constexpr int kCpus = 3;

  WorkerProcess(Site& site, const SubmissionFolder& folder, int index, std::string job,
                const std::function<Duration()>& lag)
      : site_(site),
        folder_(folder),
        index_(index),
        job_(std::move(job)),
        in_(site, lag),
        out_(site, lag) {}

  JobStatus status() const {
    return {.phase = phase_, .id = job_, .words = words_, .ending = ending_};
  }
  const SubmissionFolder& folder() const { return folder_; }
  int index() const { return index_; }
  bool is_over() const { return phase_ == JobStatus::Phase::kOver; }

  // The claim is made at once, as the file server sees to that. Only its text comes late.
  void start() {
    const auto contents = folder_.read();
    if (is_over() || !contents || os::exists(journal())) return end(Ending::kExited, "ended");
    phase_ = JobStatus::Phase::kRunning;
    id_ = contents->tasks[index_].front();
    mailbox_.emplace(workers_folder(contents->manifest.run_dir, "fake"), folder_.batch(), id_);
    os::write_file(journal(), "");
    record(job_record::Claim{job_, "host" + job_, job_});
    record(job_record::Start{{.serial = 1}});
    report(mail::Offer{"host" + job_, kCpus, 1_GiB, {{.id = "GPU-" + job_, .total = 16_GiB}}});
    tick();
  }

  void end(Ending ending, std::string words) {
    if (is_over()) return;
    report_ends();
    for (auto& [ticket, attempt] : running_) site_.end(*attempt, Ending::kLost, {});
    phase_ = JobStatus::Phase::kOver;
    ending_ = ending;
    words_ = std::move(words);
  }

  // Whether the runner has written since the last call.
  bool has_new_orders() {
    const int64_t size = mailbox_ && !is_over() ? os::size_of(mailbox_->orders_path()) : 0;
    return std::exchange(orders_size_, size) < size;
  }

  void freeze(Duration time) { frozen_until_ = site_.now() + time; }

 private:
  std::string journal() const { return folder_.journal(index_); }

  void record(const decltype(JobRecord::what)& what) {
    out_([this, what] {
      if (os::exists(journal())) append_to_journal(journal(), {{id_, what}}, false);
    });
  }

  void report(const WorkerReport& report) {
    out_([this, report] {
      mailbox_->post(report);
      if (os::exists(mailbox_->orders_path())) mailbox_->send();
    });
  }

  void tick() {
    if (is_over()) return;
    site_.after(seconds(1), [this] { tick(); });
    if (site_.now() < frozen_until_) return;
    out_([this, at = site_.now().time_since_epoch()] {
      if (os::exists(journal())) os::set_modified(journal(), at.count() * 1000);
    });
    const auto orders = mailbox_->read_orders();
    for (const WorkerOrder& order : orders.value_or(std::vector<WorkerOrder>{mail::Dismissal()}))
      in_([this, order] { obey(order); });
    report_ends();
    while (!waiting_.empty() && has_room_for(waiting_.front().job_task.order())) begin_next();
  }

  void obey(const WorkerOrder& order) {
    if (is_over()) return;
    if (const auto* task = std::get_if<mail::Task>(&order)) waiting_.push_back(*task);
    if (const auto* stop = std::get_if<mail::Stop>(&order)) {
      if (std::erase_if(waiting_, [&](const auto& task) { return task.ticket == stop->ticket; }) >
          0)
        report(mail::News{stop->ticket, Returned()});
      if (running_.contains(stop->ticket) && stop->urgency != Urgency::kRetract)
        site_.end(*running_[stop->ticket], Ending::kCancelled, 143);
    }
    if (!std::holds_alternative<mail::Dismissal>(order)) return;
    end(Ending::kExited, "ended");
    report(mail::Farewell());
    record(job_record::End{{1, {.exit_code = 0}}});
  }

  bool has_room_for(const Order& order) const {
    const Request& wanted = order.start.allocation.request;
    int cpus = wanted.cpus;
    int on_card = wanted.gpu.count;
    for (const auto& [ticket, attempt] : running_) {
      cpus += attempt->order.start.allocation.request.cpus;
      on_card += attempt->order.start.allocation.request.gpu.count;
    }
    return cpus <= kCpus && on_card <= 2;
  }

  void begin_next() {
    const mail::Task task = std::move(waiting_.front());
    waiting_.pop_front();
    Order order = task.job_task.order();
    if (order.start.allocation.request.gpu.is_wanted())
      order.start.allocation.cards = {"GPU-" + job_};
    site_.begin(std::move(order));
    running_[task.ticket] = &site_.attempts.back();
    report(mail::News{task.ticket, site_.attempts.back().order.start});
  }

  void report_ends() {
    std::erase_if(running_, [&](const auto& entry) {
      const auto& [ticket, attempt] = entry;
      if (attempt->outcome)
        report(mail::News{ticket, AttemptEnded{attempt->order.start.serial, *attempt->outcome}});
      return attempt->outcome.has_value();
    });
  }

  Site& site_;
  SubmissionFolder folder_;
  int index_;
  std::string job_;
  Lag in_;
  Lag out_;
  JobStatus::Phase phase_ = JobStatus::Phase::kWaiting;
  Ending ending_ = Ending::kExited;
  std::string words_;
  Instant frozen_until_;
  TaskId id_ = 0;
  int64_t orders_size_ = 0;
  std::optional<Mailbox> mailbox_;
  std::deque<mail::Task> waiting_;
  std::map<Ticket, Site::Attempt*> running_;
};

// Outlives launches.
struct WorkerSite {
  Site& site;
  std::function<Duration()> lag;
  std::deque<WorkerProcess> workers;
  Instant down_until;  // The cluster's head.

  int64_t alive() const { return std::ranges::count(workers, false, &WorkerProcess::is_over); }
};

class WorkerCluster : public Cluster {
 public:
  explicit WorkerCluster(WorkerSite& site) : site_(site) {}

  std::string name() const override { return "fake"; }
  std::string title() const override { return "the fake"; }
  bool spans_nodes() const override { return false; }
  std::optional<SiteLimits> limits(const SiteSettings&, const std::stop_token&) const override {
    return SiteLimits();
  }
  std::string describe(const Submission&) const override { return ""; }

  Receipt submit(const Delivery& delivery, const std::stop_token&) const override {
    if (is_down()) return {Receipt::Verdict::kLater, "it is down"};
    site_.site.around_submit();
    const std::string id = std::to_string(site_.workers.size());
    for (int index = delivery.from; index < delivery.to; ++index) {
      WorkerProcess& worker =
          site_.workers.emplace_back(site_.site, SubmissionFolder(delivery.submission.folder()),
                                     index, id_of({.id = id}, index, 0), site_.lag);
      site_.site.after(site_.site.wait_in_queue, [&worker] { worker.start(); });
    }
    site_.site.around_submit();
    return {Receipt::Verdict::kAccepted, id};
  }

  Report query(const std::vector<Question>&, const std::stop_token&) const override {
    if (is_down()) return {"it is down"};
    Report report;
    for (const WorkerProcess& worker : site_.workers)
      report.statuses[worker.folder().name()][worker.index()] = worker.status();
    return report;
  }

  bool cancel(const std::vector<std::string>& ids, const std::vector<Sent>&,
              const std::stop_token&) const override {
    for (WorkerProcess& worker : site_.workers) {
      if (!is_down() && std::ranges::count(ids, worker.status().id) > 0)
        site_.site.after({}, [&worker] { worker.end(Ending::kCancelled, "was cancelled"); });
    }
    return !is_down();
  }

  std::string id_of(const Sent& sent, int job, int) const override {
    return fmt::format("{}_{}", sent.id, job);
  }
  job_record::Claim own_job(const std::string&) const override { return {}; }
  std::optional<int> own_cpus() const override { return std::nullopt; }
  std::unique_ptr<JobSide> enter_job(const JobSetting&) const override { return nullptr; }

 private:
  bool is_down() const { return site_.site.now() < site_.down_until; }

  WorkerSite& site_;
};

inline Place place_with_workers(WorkerSite& site) {
  // An order that has just been sent is a submission, after which the runner may crash.
  site.site.before_sleep = [&site] {
    for (WorkerProcess& worker : site.workers) {
      if (worker.has_new_orders()) site.site.around_submit();
    }
  };
  return cluster_place([&site] { return std::make_unique<WorkerCluster>(site); });
}

}  // namespace muster::fake

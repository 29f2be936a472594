#include "places/ray/ray.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/process.h"
#include "places/cluster/cluster_place.h"
#include "places/cluster/protocol/saved_environment.h"
#include "places/cluster/site_values.h"
#include "places/ray/entrypoint.h"
#include "places/ray/environment.h"
#include "places/ray/head.h"
#include "places/ray/nodes.h"
#include "places/ray/states.h"
#include "text/shell.h"

namespace muster::ray {
namespace {

using Kind = Failure::Kind;
using Verdict = Receipt::Verdict;

std::string explained(const Failure& failure, const Head& head) {
  const std::string advice = head.advice_on(failure);
  return failure.words + (advice.empty() ? "" : "; ") + advice;
}

Verdict verdict_on(Kind failure, const Head& head) {
  if (failure == Kind::kBadRequest || !head.has_answered()) return Verdict::kRefused;
  if (failure == Kind::kNoRay || failure == Kind::kNoEntry) return Verdict::kLater;
  return failure == Kind::kNoAnswer ? Verdict::kMaybe : Verdict::kUnclear;
}

// Gives the jobs, or sets `failure`.
std::optional<JobList> list_jobs(Head& head, std::string& failure, const std::stop_token& stop) {
  const os::Answer answer =
      head.call({"job", "list", "--log-style=pretty", "--log-color=false"}, stop);
  failure = answer.is_ok() ? "'ray job list' prints what Muster cannot read"
                           : explained(failure_in(answer), head);
  return answer.is_ok() ? read_job_list(answer.out, kIdPrefix) : std::nullopt;
}

bool knows_any(const std::vector<Question>& questions, const JobList& jobs) {
  return std::ranges::any_of(questions, [&](const Question& question) {
    return jobs.contains(job_id(submission_id(question.name), 0));
  });
}

// Jobs that have started may be reading these files, so they are written once.
void write_job_files(const Submission& submission) {
  const std::string script = submission.folder() + "/job.sh";
  if (os::exists(script)) return;
  save_environment(submission.folder(), stays_behind);
  os::write_with_mode(script, job_script(submission), 0600);
}

class InsideRay : public JobSide {
 public:
  std::optional<int> requeue() override { return std::nullopt; }
};

class Ray : public Cluster {
 public:
  std::string name() const override { return kName; }
  std::string title() const override { return "Ray"; }
  bool spans_nodes() const override { return false; }

  void attach(const ExecutorContext& context) override {
    head_ = std::make_unique<Head>(context.run_dir);
    if (!head_->overrules_shell()) return;
    context.observer.warn(
        fmt::format("this run stays with the Ray at {}, which has its jobs", head_->address()),
        "to move it to the one that your shell names, run 'muster cancel' first");
  }

  std::optional<SiteLimits> limits(const SiteSettings& site,
                                   const std::stop_token& stop) const override {
    const os::Answer answer = head_->call(
        {"list", "nodes", "--format=json", "--filter=state=ALIVE", "--limit=10000"}, stop);
    if (!answer.is_ok()) {
      // At first, a submission will tell what is wrong. And this command sends no RAY_JOB_HEADERS.
      const bool may_be_outage = head_->has_answered() && !os::variable("RAY_JOB_HEADERS");
      return may_be_outage ? std::nullopt : std::optional(SiteLimits());
    }
    const Wishes wishes = wishes_in(fill_site_values(site.settings, {}, "", "").fixed);
    SiteLimits limits{.machines = machines_in(answer.out, wishes).value_or(std::vector<Machine>())};
    std::optional<int> cards;
    for (const Machine& machine : limits.machines) {
      if (machine.cards > 0) cards = std::min(cards.value_or(INT32_MAX), machine.cards);
    }
    limits.cards_of_node = [cards](const Variables&) { return cards; };
    return limits;
  }

  void complete(Submission& submission) const override { wishes_in(submission.settings); }

  std::string describe(const Submission& submission) const override {
    std::vector<std::string> words = submit_arguments(submission, 0);
    for (std::string& word : words) word = shell_quote(word);
    const std::string others =
        submission.jobs.size() > 1
            ? fmt::format("# and likewise for jobs 1 to {}\n", submission.jobs.size() - 1)
            : "";
    return fmt::format("RAY_ADDRESS={} ray {}\n{}# job.sh:\n{}", shell_quote(head_->address()),
                       join(words, " "), others, job_script(submission));
  }

  Receipt submit(const Delivery& delivery, const std::stop_token& stop) const override {
    // Ray has no arrays, and a receipt cannot tell of half a portion.
    if (delivery.to - delivery.from > 1) return {Verdict::kTooMany, "it takes one job at a time"};
    if (const auto& absence = head_->absence())
      return {Verdict::kRefused, explained(*absence, *head_)};
    const Submission& submission = delivery.submission;
    head_->remember();
    write_job_files(submission);
    const os::Answer answer =
        head_->call(submit_arguments(submission, delivery.from), stop, delivery.lock);
    const Failure failure = failure_in(answer);
    if (answer.is_ok() || failure.kind == Kind::kDuplicate)
      return {Verdict::kAccepted, submission_id(submission.name)};
    return {verdict_on(failure.kind, *head_), explained(failure, *head_)};
  }

  Report query(const std::vector<Question>& questions, const std::stop_token& stop) const override {
    std::string failure;
    if (const auto jobs = list_jobs(*head_, failure, stop)) return report_on(questions, *jobs);
    if (!head_->overrules_shell()) return {std::move(failure)};
    // The same cluster may have another address by now, as through a new tunnel.
    Head other = head_->of_shell();
    std::string its_failure;
    const auto jobs = list_jobs(other, its_failure, stop);
    if (!jobs || !knows_any(questions, *jobs)) return {std::move(failure)};
    *head_ = other;
    return report_on(questions, *jobs);
  }

  bool cancel(const std::vector<std::string>& ids, const std::vector<Sent>& all_sent,
              const std::stop_token& stop) const override {
    std::set<std::string> jobs(ids.begin(), ids.end());
    for (const Sent& sent : all_sent) {
      if (jobs.contains(sent.id)) {
        for (int job = sent.from; job < sent.to; ++job) jobs.insert(job_id(sent.id, job));
      }
    }
    for (const Sent& sent : all_sent) jobs.erase(sent.id);
    return std::ranges::all_of(jobs, [&](const std::string& id) {
      const os::Answer answer = head_->call({"job", "stop", "--no-wait", id}, stop);
      return answer.is_ok() || failure_in(answer).kind == Kind::kNoSuchJob;
    });
  }

  std::string id_of(const Sent& sent, int job, int) const override { return job_id(sent.id, job); }

  job_record::Claim own_job(const std::string& id) const override { return {id, own_node(), id}; }
  std::optional<int> own_cpus() const override { return std::nullopt; }
  bool guards_cards() const override { return false; }
  std::unique_ptr<JobSide> enter_job(const JobSetting&) const override {
    return std::make_unique<InsideRay>();
  }

 private:
  std::unique_ptr<Head> head_;  // Null until attach().
};

}  // namespace

Place place() {
  Place place = cluster_place([] { return std::make_unique<Ray>(); });
  place.program = "ray";
  place.needs_workers = true;
  place.setting_key = setting_key;
  place.example_setting = "resources: licence=1";
  return place;
}

}  // namespace muster::ray

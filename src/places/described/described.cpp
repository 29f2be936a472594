#include "places/described/described.h"

#include <cstdlib>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/limits.h"
#include "os/process.h"
#include "os/process_table.h"
#include "places/cluster/cluster_place.h"
#include "places/cluster/job/job.h"
#include "places/described/cards.h"
#include "places/described/client.h"
#include "places/described/inside.h"
#include "places/described/job_ids.h"
#include "places/described/job_script.h"
#include "places/described/settings.h"
#include "places/described/submit_command.h"
#include "text/shell.h"

namespace muster::described {
namespace {

// A dash follows the name too. No name has one, so no mark begins another.
constexpr std::string_view kMarkStart = "d-";

class DescribedCluster : public Cluster {
 public:
  // `terms` is for inside a job.
  explicit DescribedCluster(std::shared_ptr<const Description> description, JobTerms terms = {})
      : description_(std::move(description)), terms_(std::move(terms)) {}

  std::string name() const override { return description_->name; }
  std::string title() const override { return description_->title; }
  bool spans_nodes() const override { return false; }
  std::string batch_mark() const override { return fmt::format("{}{}-", kMarkStart, name()); }

  std::optional<SiteLimits> limits(const SiteSettings&, const std::stop_token&) const override {
    SiteLimits limits{.most_jobs = description_->has_arrays() ? description_->array.size : 1};
    limits.of_job = [time = description_->longest_time](const Variables&) {
      return JobLimits{.time = time};
    };
    limits.cards_of_node = [](const Variables&) { return std::optional<int>(); };
    limits.gives_whole_nodes = [does = description_->whole_nodes](const Variables&) {
      return does;
    };
    return limits;
  }

  void avoid_hosts(const std::vector<std::string>& hosts, Variables& settings) const override {
    set_setting(settings, kAvoidedHosts, join(hosts, " "));
  }

  void complete(Submission& submission) const override {
    check_request(*description_, submission);
    submission.given_time = time_to_ask(*description_, submission);
    submission.picks_cards = description_->whole_nodes && !submission.request.gpu.takes_all;
    describe(submission);
  }

  std::string describe(const Submission& submission) const override {
    const Delivery delivery{submission, 0, static_cast<int>(submission.jobs.size()),
                            std::vector(submission.after.begin(), submission.after.end())};
    std::vector<std::string> words = submit_words(*description_, delivery);
    for (std::string& word : words) word = shell_quote(word);
    return fmt::format("{} {}{}\n# job.sh:\n{}", join(words, " "),
                       description_->submit.takes_stdin ? "< " : "",
                       shell_quote(script_path(delivery)), job_script(*description_, delivery));
  }

  Receipt submit(const Delivery& delivery, const std::stop_token& stop) const override {
    return submit_jobs(*description_, delivery, stop);
  }
  Report query(const std::vector<Question>& questions, const std::stop_token& stop) const override {
    return list_jobs(*description_, questions, stop);
  }
  bool cancel(const std::vector<std::string>& ids, const std::vector<Sent>&,
              const std::stop_token& stop) const override {
    return cancel_jobs(*description_, ids, stop);
  }

  std::string id_of(const Sent& sent, int job, int) const override {
    return sent.to - sent.from > 1 ? element_id(sent.id, job) : sent.id;
  }

  std::optional<JobStatus> post_mortem(const SubmissionFolder& folder,
                                       const std::string& alias) const override {
    if (!has_used_its_time(folder, alias)) return std::nullopt;
    return JobStatus{.phase = JobStatus::Phase::kOver,
                     .words = "reached its time limit",
                     .ending = Ending::kTimedOut};
  }

  job_record::Claim own_job(const std::string& id) const override {
    return {id, os::Host::here().name, id};
  }
  std::optional<int> own_cpus() const override {
    return terms_.has_whole_node ? os::usable_cpus() : terms_.cpus;
  }
  bool guards_cards() const override { return knows_cards_; }
  std::unique_ptr<JobSide> enter_job(const JobSetting& setting) const override {
    return enter(setting, terms_);
  }

 private:
  std::shared_ptr<const Description> description_;
  JobTerms terms_;
  bool knows_cards_ = knows_own_cards(terms_);
};

}  // namespace

std::unique_ptr<Cluster> make_cluster(std::shared_ptr<const Description> description) {
  return std::make_unique<DescribedCluster>(std::move(description));
}

Place place(Description description) {
  const auto shared = std::make_shared<const Description>(std::move(description));
  Place place = cluster_place([=] { return make_cluster(shared); });
  place.program = shared->submit.command.with(sample_submit_values()).front();
  place.setting_key = [=](std::string_view written) { return setting_key(*shared, written); };
  place.example_setting = "q: long";
  place.run_job = std::bind_front(run_job_of, shared->name);
  return place;
}

std::optional<std::string> cluster_of_batch(std::string_view batch) {
  if (!batch.starts_with(kMarkStart)) return std::nullopt;
  return std::string(split(batch, '-').at(1));
}

int run_job_of(const std::string& cluster, const std::string& folder, int index,
               const std::string& id) {
  const auto named = std::make_shared<const Description>(Description{cluster, cluster});
  return run_job(DescribedCluster(named, take_job_terms(id, index)), folder, index, id);
}

}  // namespace muster::described

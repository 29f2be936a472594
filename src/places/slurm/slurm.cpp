#include "places/slurm/slurm.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "places/cluster/cluster_place.h"
#include "places/slurm/client.h"
#include "places/slurm/defaults.h"
#include "places/slurm/gres.h"
#include "places/slurm/inside.h"
#include "places/slurm/receipt.h"
#include "places/slurm/sbatch.h"
#include "places/slurm/settings.h"
#include "places/slurm/site_limits.h"
#include "places/slurm/states.h"
#include "text/shell.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSbatchPatience = 150s;  // With a full queue, sbatch tries for two minutes.
constexpr int kMostSecondOpinions = 20;     // In one query.
constexpr size_t kLargestOutput = 16 << 20;

os::Call query_call(std::vector<std::string> argv, const std::stop_token& stop) {
  return {.argv = std::move(argv), .limit = kQueryPatience, .stop = stop};
}

// Adds the statuses that the report lacks.
void add_statuses(std::map<std::string, JobStatuses>&& more, Report& report) {
  for (auto& [name, statuses] : more) report.statuses[name].merge(statuses);
}

// Sites put caches and filters in the way of squeue, so what it lacks is asked for by its id.
void find_unlisted(const std::vector<Question>& questions, Report& report,
                   const std::stop_token& stop) {
  int calls = 0;
  for (const Question& question : questions) {
    JobStatuses& listed = report.statuses[question.name];
    for (const Sent& sent : question.sent) {
      const bool lacks_some =
          std::any_of(question.jobs.lower_bound(sent.from), question.jobs.lower_bound(sent.to),
                      [&](const auto& job) { return !listed.contains(job.first); });
      if (!lacks_some || ++calls > kMostSecondOpinions) continue;
      os::Call call = query_call(
          {"scontrol", "--oneliner", "show", "job", std::string(number_of(sent.id))}, stop);
      call.environment = {{"SLURM_BITSTR_LEN=0"}};  // Else a long list of indices is cut.
      listed.merge(
          statuses_shown(slurm::call(std::move(call), cluster_of(sent.id)).out, question, sent));
    }
  }
}

// For jobs that the controller has forgotten. Accounting may be off, down or late, so it is
// believed only on how they ended.
void ask_accounting(const std::vector<Question>& questions, const std::string& cluster,
                    Report& report, const std::stop_token& stop) {
  std::set<std::string> numbers;
  for (const Question& question : questions) {
    for (const auto& [index, job] : question.jobs) {
      if (report.statuses[question.name].contains(index)) continue;
      if (!job.claimant.empty()) numbers.emplace(number_of(job.claimant));
      for (const Sent& sent : question.sent) {
        if (index >= sent.from && index < sent.to) numbers.emplace(number_of(sent.id));
      }
    }
  }
  if (numbers.empty()) return;
  std::vector<std::string> asked(numbers.begin(), numbers.end());
  asked.resize(std::min(asked.size(), kMostIdsInACall));
  const os::Answer answer = list_accounting(
      query_call(
          {"--jobs=" + join(asked, ","), "--format=JobID,State,Reason,NodeList,WorkDir,JobName"},
          stop),
      cluster);
  auto past = statuses_in(answer.out, questions);
  for (auto& [name, statuses] : past) {
    std::erase_if(statuses,
                  [](const auto& entry) { return entry.second.phase != JobStatus::Phase::kOver; });
  }
  add_statuses(std::move(past), report);
}

void complete_for_workers(Submission& submission) {
  Variables& settings = submission.settings;
  const auto is_said = [&](std::string_view part) {
    return std::ranges::any_of(settings, [&](const auto& setting) {
      return setting.first.starts_with(part) || setting.first.ends_with(part);
    });
  };
  // A worker that is preempted is replaced by the runner.
  if (!is_said("requeue")) settings.emplace_back("no-requeue", "true");
  const Request& request = submission.request;
  if (request.exclusive && request.memory > Bytes{} && !is_said("mem"))
    settings.emplace_back("mem", "0");  // All that the node has.
}

class Slurm : public Cluster {
 public:
  std::string name() const override { return kName; }
  std::string title() const override { return "Slurm"; }
  bool spans_nodes() const override { return true; }

  std::optional<SiteLimits> limits(const SiteSettings& site,
                                   const std::stop_token& stop) const override {
    return ask_for_limits(site.cards, stop);
  }

  Variables with_defaults(const Variables& defaults, const Variables& own,
                          const JobTask& task) const override {
    return slurm::with_defaults(defaults, own, task);
  }

  void avoid_hosts(const std::vector<std::string>& hosts, Variables& settings) const override {
    const auto own = setting_in(settings, "exclude");
    set_setting(settings, "exclude", (own && !is_off(*own) ? *own + "," : "") + join(hosts, ","));
  }

  void complete(Submission& submission) const override {
    if (submission.is_for_workers) complete_for_workers(submission);
    submission.picks_cards = is_off(setting_in(submission.settings, "gres").value_or("")) &&
                             !asks_for_gpus(submission.settings) && submission.request.nodes <= 1 &&
                             !submission.sample().order().command.is_job_script;
    const auto own = setting_in(submission.settings, "time");
    submission.given_time =
        parse_time(own ? *own : format_time(submission.time_limit.value_or(Duration())));
  }

  std::string describe(const Submission& submission) const override {
    const std::vector<std::string> after(submission.after.begin(), submission.after.end());
    std::vector<std::string> words =
        sbatch_arguments({submission, 0, static_cast<int>(submission.jobs.size()), after});
    for (std::string& word : words) word = shell_quote(word);
    return fmt::format("{}\n# job.sh:\n{}", join(words, " "), batch_script(submission));
  }

  Receipt submit(const Delivery& delivery, const std::stop_token& stop) const override {
    os::write_file(delivery.submission.folder() + "/job.sh", batch_script(delivery.submission));
    Receipt receipt =
        receipt_for(slurm::call({.argv = sbatch_arguments(delivery),
                                 .limit = kSbatchPatience,
                                 .environment = overruled_variables(delivery.submission),
                                 .held = delivery.lock,
                                 .stop = stop}));
    // With no job in the queue, there is none whose end could make room.
    if (is_at_own_limit(receipt) && delivery.to - delivery.from == 1) {
      const os::Answer queue = list_queue(query_call({"--format=%i|%T"}, stop), "");
      if (queue.is_ok() && !lists_live_job(queue.out)) receipt.verdict = Receipt::Verdict::kUnclear;
    }
    return receipt;
  }

  Report query(const std::vector<Question>& questions, const std::stop_token& stop) const override {
    Report report;
    std::set<std::string> clusters;
    for (const Question& question : questions) {
      for (const Sent& sent : question.sent) clusters.insert(cluster_of(sent.id));
    }
    if (clusters.empty()) clusters.insert("");
    for (const std::string& cluster : clusters) {
      const os::Answer answer =
          list_queue(query_call({"--format=%i|%T|%r|%N|%Z|%j"}, stop), cluster);
      if (!answer.is_ok()) return {answer.complaint()};
      add_statuses(statuses_in(answer.out, questions), report);
    }
    find_unlisted(questions, report, stop);
    for (const std::string& cluster : clusters) ask_accounting(questions, cluster, report, stop);
    return report;
  }

  bool cancel(const std::vector<std::string>& ids, const std::vector<Sent>& all_sent,
              const std::stop_token& stop) const override {
    std::map<std::string_view, std::string> clusters;
    for (const Sent& sent : all_sent) clusters[number_of(sent.id)] = cluster_of(sent.id);
    std::map<std::string, std::set<std::string>> by_cluster;
    for (const std::string& id : ids)
      by_cluster[clusters[number_of(id)]].insert(id.substr(0, id.find(';')));

    bool has_worked = true;
    for (auto& [cluster, left] : by_cluster) {
      // A whole array is one request to the controller.
      std::erase_if(left, [&all = left](const std::string& id) {
        return id != number_of(id) && all.contains(std::string(number_of(id)));
      });
      while (!left.empty()) {
        std::vector<std::string> argv = {"scancel", "--quiet"};
        while (!left.empty() && argv.size() < kMostIdsInACall)
          argv.push_back(left.extract(left.begin()).value());
        has_worked &= slurm::call(query_call(std::move(argv), stop), cluster).is_ok();
      }
    }
    return has_worked;
  }

  std::string id_of(const Sent& sent, int job, int jobs) const override {
    return jobs > 1 ? fmt::format("{}_{}", number_of(sent.id), job)
                    : std::string(number_of(sent.id));
  }

  std::optional<JobStatus> post_mortem(const SubmissionFolder& folder,
                                       const std::string& alias) const override {
    return status_from_output(os::read_file(folder.output(), kLargestOutput).value_or(""), alias);
  }

  job_record::Claim own_job(const std::string&) const override { return slurm::own_job(); }
  std::optional<int> own_cpus() const override {
    return own_allocation().value_or(NodeAllocation()).cpus;
  }
  Duration signal_lag() const override { return {}; }  // A notice comes first.
  std::optional<Bytes> own_memory() const override {
    return own_allocation().value_or(NodeAllocation()).memory;
  }
  std::unique_ptr<JobSide> enter_job(const JobSetting& setting) const override {
    return slurm::enter_job(setting);
  }
};

}  // namespace

std::unique_ptr<Cluster> make_cluster() { return std::make_unique<Slurm>(); }

Place place() {
  Place place = cluster_place(make_cluster);
  place.program = "sbatch";
  place.setting_key = setting_key;
  place.example_setting = "partition: gpu";
  place.own_allocation = own_allocation;
  return place;
}

}  // namespace muster::slurm

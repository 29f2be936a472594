#include "places/slurm/slurm.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "places/cluster/cluster_place.h"
#include "places/slurm/client.h"
#include "places/slurm/inside.h"
#include "places/slurm/sbatch.h"
#include "places/slurm/settings.h"
#include "places/slurm/states.h"
#include "text/shell.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSbatchPatience = 150s;  // With a full queue, sbatch tries for two minutes.
constexpr Duration kQueryPatience = 60s;
constexpr size_t kLargestOutput = 16 << 20;

os::Call query_call(std::vector<std::string> argv, const std::stop_token& stop) {
  return {.argv = std::move(argv), .limit = kQueryPatience, .stop = stop};
}

// The value after "KEY=" or "KEY = ".
std::string_view value_in(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(std::min(text.find_first_not_of(" =", at + key.size()), text.size()));
  return text.substr(0, text.find_first_of(" ,\n"));
}

// Adds the statuses that the report lacks.
void add_statuses(std::map<std::string, JobStatuses>&& more, Report& report) {
  for (auto& [name, statuses] : more) report.statuses[name].merge(statuses);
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
      query_call({"--jobs=" + join(asked, ","), "--format=JobID,State,Reason,NodeList,JobName"},
                 stop),
      cluster);
  auto past = statuses_in(answer.out, questions);
  for (auto& [name, statuses] : past) {
    std::erase_if(statuses,
                  [](const auto& entry) { return entry.second.phase != JobStatus::Phase::kOver; });
  }
  add_statuses(std::move(past), report);
}

class Slurm : public Cluster {
 public:
  std::string name() const override { return kName; }
  std::string title() const override { return "Slurm"; }
  bool spans_nodes() const override { return true; }

  std::optional<SiteLimits> limits(const std::stop_token& stop) const override {
    SiteLimits limits;
    const os::Answer config = slurm::call(query_call({"scontrol", "show", "config"}, stop));
    // Some sites do not show their configuration, and the defaults have to do.
    const Receipt::Verdict verdict = receipt_for(config).verdict;
    const bool is_out = verdict == Receipt::Verdict::kLater || verdict == Receipt::Verdict::kMaybe;
    if (!config.is_ok() && is_out) return std::nullopt;
    // One run must not fill the queue that all users share.
    const int64_t share =
        parse_integer(value_in(config.out, "MaxJobCount")).value_or(INT32_MAX) / 2;
    const int64_t most = std::min(
        {parse_integer(value_in(config.out, "MaxArraySize")).value_or(limits.most_jobs),
         parse_integer(value_in(config.out, "max_array_tasks")).value_or(INT32_MAX), share});
    limits.most_jobs = static_cast<int>(std::clamp<int64_t>(most, 1, 10'000));

    const os::Answer partitions =
        slurm::call(query_call({"scontrol", "--oneliner", "--all", "show", "partition"}, stop));
    for (const std::string_view line : split(partitions.out, '\n')) {
      const auto time = parse_time(value_in(line, "MaxTime"));
      if (!time) continue;
      limits.most_time[std::string(value_in(line, "PartitionName"))] = *time;
      if (value_in(line, " Default=") == "YES") limits.most_time[""] = *time;
    }
    return limits;
  }

  // A bundle that is cut off gives back the rest, which is better than one that never starts.
  void complete(Submission& submission, const SiteLimits& limits) const override {
    const auto most =
        limits.most_time.find(setting_in(submission.settings, "partition").value_or(""));
    const auto& own = submission.sample().order().time_limit;
    if (most != limits.most_time.end() && own && submission.time_limit) {
      submission.time_limit = std::max(*own, std::min(*submission.time_limit, most->second));
    }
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
    return receipt_for(slurm::call({.argv = sbatch_arguments(delivery),
                                    .limit = kSbatchPatience,
                                    .held = delivery.lock,
                                    .stop = stop}));
  }

  Report query(const std::vector<Question>& questions, const std::stop_token& stop) const override {
    Report report;
    std::set<std::string> clusters;
    for (const Question& question : questions) {
      for (const Sent& sent : question.sent) clusters.insert(cluster_of(sent.id));
    }
    if (clusters.empty()) clusters.insert("");
    for (const std::string& cluster : clusters) {
      const os::Answer answer = list_queue(query_call({"--format=%i|%T|%r|%N|%j"}, stop), cluster);
      if (!answer.is_ok()) return {answer.complaint()};
      add_statuses(statuses_in(answer.out, questions), report);
    }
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
  void prepare_environment(const SubmissionFolder&) const override { prepare_for_srun(); }

  std::optional<int> requeue(const std::string& id) const override {
    const bool has_worked = slurm::call(query_call({"scontrol", "requeue", id}, {})).is_ok();
    return has_worked ? std::optional(0) : std::nullopt;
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

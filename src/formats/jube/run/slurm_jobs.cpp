#include "formats/jube/run/slurm_jobs.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "places/slurm/client.h"
#include "text/regex.h"

namespace muster::jube {
namespace {

constexpr int64_t kClockSlack = 2;  // Seconds by which the controller may be behind this host.

constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kEndings = {{
    {"COMPLETED", "completed"},
    {"CANCELLED", "was cancelled"},
    {"FAILED", "failed"},
    {"TIMEOUT", "timed out"},
    {"OUT_OF_MEMORY", "ran out of memory"},
    {"NODE_FAIL", "lost a node"},
    {"BOOT_FAIL", "could not boot a node"},
    {"DEADLINE", "missed its deadline"},
}};

struct Job {
  std::string id;
  std::string state;
  std::string detail;  // squeue's reason, or sacct's exit code.
  int64_t submitted_at = 0;
  int64_t ended_at = 0;
  std::string dir;
  bool is_in_queue = false;

  // A state that is not known here counts as alive.
  std::optional<std::string> ending() const {
    if (detail == "DependencyNeverSatisfied") {
      return "can never start, since a job that it depends on has failed "
             "(DependencyNeverSatisfied)";
    }
    if (state == "PREEMPTED" && !is_in_queue) return "was preempted (PREEMPTED)";
    const auto* found =
        std::ranges::find(kEndings, state, [](const auto& entry) { return entry.first; });
    if (found == kEndings.end()) return std::nullopt;
    const bool has_detail = state == "FAILED" && detail != "None" && !detail.empty();
    return fmt::format("{} ({}{}{})", found->second, state, has_detail ? ", " : "",
                       has_detail ? detail : "");
  }
};

class Jobs {
 public:
  // Gives false if Slurm has not answered.
  bool take(const os::Answer& answer, bool is_of_queue) {
    if (!answer.is_ok()) return false;
    for (const std::string_view line : split(answer.out, '\n')) add(line, is_of_queue);
    return true;
  }

  // An array has a row for each of its tasks.
  std::vector<const Job*> of(const Submission& submission) const {
    std::vector<const Job*> found;
    for (const std::string& job : submission.jobs) {
      const auto [begin, end] = by_id_.equal_range(job.substr(0, job.find(';')));
      for (auto entry = begin; entry != end; ++entry) found.push_back(&entry->second);
    }
    const auto [begin, end] = by_dir_.equal_range(submission.dir);
    for (auto entry = begin; entry != end; ++entry) {
      // A job may submit its successor, which then makes the done_file.
      const Job& job = *entry->second;
      const bool is_new = job.submitted_at + kClockSlack >= submission.since;
      if (is_new && (submission.jobs.empty() || !job.ending())) found.push_back(&job);
    }
    return found;
  }

 private:
  void add(std::string_view line, bool is_in_queue) {
    const std::vector<std::string_view> fields = split(line, '|');
    if (fields.size() < 6) return;
    std::string id(fields[0].substr(0, fields[0].find_first_not_of("0123456789")));
    if (const auto known = by_id_.find(id);
        !is_in_queue && known != by_id_.end() && known->second.is_in_queue)
      return;
    const Job& job =
        by_id_
            .emplace(id, Job{.id = id,
                             .state = std::string(fields[1].substr(0, fields[1].find(' '))),
                             .detail = (is_in_queue ? "" : "exit code ") + std::string(fields[2]),
                             .submitted_at = parse_integer(fields[3]).value_or(0),
                             .ended_at = parse_integer(fields[4]).value_or(0),
                             .dir = std::string(line.substr(fields[5].data() - line.data())),
                             .is_in_queue = is_in_queue})
            ->second;
    by_dir_.emplace(job.dir, &job);
  }

  std::multimap<std::string, Job> by_id_;
  std::multimap<std::string, const Job*> by_dir_;
};

JobReport report_on(const Submission& submission, const std::vector<const Job*>& jobs) {
  JobReport report{.has_completed = true};
  if (jobs.empty() && !submission.jobs.empty()) {
    report.ending = fmt::format("Slurm job {} has left the queue", submission.jobs.back());
  }
  bool is_alive = false;
  for (const Job* job : jobs) {
    if (std::ranges::count(report.jobs, job->id) == 0) report.jobs.push_back(job->id);
    const auto ending = job->ending();
    is_alive |= !ending;
    if (!ending) continue;
    if (job->state != "PENDING") report.ended_at = std::max(report.ended_at, job->ended_at);
    if (report.has_completed) report.ending = fmt::format("Slurm job {} {}", job->id, *ending);
    report.has_completed &= job->state == "COMPLETED";
  }
  if (is_alive) report.ending.reset();
  return report;
}

// Asks sacct about jobs that the queue has forgotten. Accounting may be off, and give no answer.
void ask_accounting(Jobs& jobs, const std::vector<const Submission*>& missing,
                    const std::string& cluster) {
  std::vector<std::string> ids;
  int64_t since = INT64_MAX;
  bool knows_ids = true;
  for (const Submission* submission : missing) {
    for (const std::string& job : submission->jobs) ids.push_back(job.substr(0, job.find(';')));
    since = std::min(since, submission->since - kClockSlack);
    knows_ids &= !submission->jobs.empty();
  }
  const std::string start =
      replace_all(local_time(Timestamp(std::chrono::seconds(since))), " ", "T");
  const std::string choice = knows_ids && ids.size() <= slurm::kMostIdsInACall
                                 ? "--jobs=" + join(ids, ",")
                                 : "--starttime=" + start;
  jobs.take(slurm::list_accounting({{"--format=JobID,State,ExitCode,Submit,End,WorkDir",
                                     fmt::format("--user={}", ::geteuid()), choice}},
                                   cluster),
            false);
}

bool has_word(std::string_view command, std::string_view word) {
  for (size_t at = command.find(word); at != std::string_view::npos;
       at = command.find(word, at + 1)) {
    const std::string_view after = command.substr(at + word.size());
    const bool starts = at == 0 || (!is_word_character(command[at - 1]) && command[at - 1] != '.');
    if (starts && (after.empty() || is_space(after[0]))) return true;
  }
  return false;
}

}  // namespace

// What goes through ssh may reach a cluster that squeue here does not see.
bool calls_sbatch(std::string_view command) {
  return has_word(command, "sbatch") && !has_word(command, "ssh");
}

std::vector<std::string> jobs_announced(std::string_view command, std::string_view output) {
  constexpr std::string_view kAnnouncement = "Submitted batch job ";
  const bool is_parsable = calls_sbatch(command) && has_word(command, "--parsable");
  if (has_word(command, "ssh") ||
      (!is_parsable && output.find(kAnnouncement) == std::string_view::npos))
    return {};
  const Regex form(
      is_parsable ? R"(^(\d+)(?:;(\S+))?$)" : R"(Submitted batch job (\d+)(?: on cluster (\S+))?)",
      {.multiline = true});
  std::vector<std::string> jobs;
  for (size_t from = 0; const auto match = form.search(output, from);) {
    from = match->end;
    std::string& job = jobs.emplace_back(match->groups[1].value_or(""));
    if (const auto cluster = match->groups[2]) job.append(";").append(*cluster);
  }
  return jobs;
}

std::vector<std::optional<JobReport>> ask_slurm(const std::vector<Submission>& submissions) {
  std::map<std::string, std::vector<size_t>> by_cluster;
  for (size_t i = 0; i < submissions.size(); ++i) {
    const std::vector<std::string>& ids = submissions[i].jobs;
    by_cluster[ids.empty() ? "" : slurm::cluster_of(ids.back())].push_back(i);
  }

  std::vector<std::optional<JobReport>> reports(submissions.size());
  for (const auto& [cluster, places] : by_cluster) {
    Jobs jobs;
    if (!jobs.take(slurm::list_queue({{"--format=%F|%T|%r|%V|%e|%Z"}}, cluster), true)) continue;
    std::vector<const Submission*> missing;
    for (const size_t i : places) {
      if (jobs.of(submissions[i]).empty()) missing.push_back(&submissions[i]);
    }
    if (!missing.empty()) ask_accounting(jobs, missing, cluster);
    for (const size_t i : places) reports[i] = report_on(submissions[i], jobs.of(submissions[i]));
  }
  return reports;
}

}  // namespace muster::jube

#include "places/ray/states.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process_table.h"

namespace muster::ray {
namespace {

using Phase = JobStatus::Phase;

constexpr size_t kLongestWords = 400;

JobStatus ended(Ending ending, std::string words) {
  return {.phase = Phase::kOver, .words = std::move(words), .ending = ending};
}

// The message ends with the last lines of the entrypoint's output.
JobStatus status_after_exit(const ListedJob& job) {
  for (const std::string_view line : split(job.message, '\n')) {
    if (!line.starts_with(kUnfitMark)) continue;
    return ended(Ending::kGivenUp, fmt::format("found that node {} {}", job.address,
                                               line.substr(kUnfitMark.size(), kLongestWords)));
  }
  const int code = job.exit_code.value_or(1);
  if (code < 0) return ended(Ending::kLost, "was killed by " + os::signal_name(-code));
  return ended(Ending::kExited, fmt::format("failed with exit code {}", code));
}

JobStatus status_after_failure(const ListedJob& job) {
  const auto says = [&](std::string_view part) { return job.message.find(part) != kNowhere; };
  if (job.exit_code || job.error_type == "JOB_ENTRYPOINT_COMMAND_ERROR")
    return status_after_exit(job);
  if (job.error_type.ends_with("_START_TIMEOUT") || says("failed to start within"))
    return ended(Ending::kPreempted, "waited for a node longer than Ray allows");
  if (says("node has died")) return ended(Ending::kLost, "was on a node that died");
  if (job.error_type.ends_with("_UNSCHEDULABLE"))
    return ended(Ending::kLost, "was meant for a node that is gone");
  if (says("low on memory"))
    return ended(Ending::kLost, "was killed by Ray on a node that was short of memory");
  if (job.error_type.ends_with("_ACTOR_DIED") || says("supervisor actor died"))
    return ended(Ending::kLost, "lost the process by which Ray supervised it");

  const std::string_view gist = split(trim(job.message), '\n').front().substr(0, kLongestWords);
  const bool would_recur = job.error_type == "RUNTIME_ENV_SETUP_FAILURE";
  return ended(would_recur ? Ending::kGivenUp : Ending::kLost, fmt::format("failed ({})", gist));
}

JobStatus status_by_state(const ListedJob& job) {
  if (job.status == "PENDING") return {.words = "waits for a node with room; see 'ray status'"};
  if (job.status == "RUNNING") return {.phase = Phase::kRunning};
  if (job.status == "SUCCEEDED") return ended(Ending::kExited, "ended");
  if (job.status == "STOPPED") return ended(Ending::kCancelled, "was stopped by 'ray job stop'");
  if (job.status == "FAILED") return status_after_failure(job);
  return {.phase = Phase::kRunning,
          .words = fmt::format("is in the state '{}', which Muster does not know", job.status),
          .is_unknown = true};
}

}  // namespace

std::string submission_id(std::string_view name) { return fmt::format("{}{}", kIdPrefix, name); }

std::string job_id(std::string_view submission_id, int job) {
  return fmt::format("{}_{}", submission_id, job);
}

JobStatus status_of(const std::string& id, const ListedJob& job) {
  JobStatus status = status_by_state(job);
  status.id = id;
  status.host = job.address;
  return status;
}

Report report_on(const std::vector<Question>& questions, const JobList& jobs) {
  Report report;
  for (const Question& question : questions) {
    JobStatuses& statuses = report.statuses[question.name];
    const std::string whole = submission_id(question.name);
    // Not only those that are asked for: a job may have arrived although its receipt did not.
    for (auto job = jobs.lower_bound(whole + "_");
         job != jobs.end() && job->first.starts_with(whole + "_"); ++job) {
      const int64_t index = parse_integer(job->first.substr(whole.size() + 1)).value_or(-1);
      if (index >= 0 && index <= INT32_MAX)
        statuses[static_cast<int>(index)] = status_of(job->first, job->second);
    }
    for (const Sent& sent : question.sent) {
      for (int index = sent.from; index < sent.to; ++index) {
        if (!question.jobs.contains(index) || statuses.contains(index)) continue;
        statuses[index] = ended(Ending::kLost, "was forgotten by Ray, as in a restart of its head");
        statuses[index].id = job_id(whole, index);
      }
    }
  }
  return report;
}

}  // namespace muster::ray

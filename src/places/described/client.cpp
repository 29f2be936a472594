#include "places/described/client.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"
#include "os/file.h"
#include "os/process.h"
#include "places/cluster/protocol/saved_environment.h"
#include "places/described/answers.h"
#include "places/described/job_ids.h"
#include "places/described/job_script.h"
#include "places/described/submit_command.h"

namespace muster::described {
namespace {

constexpr Duration kPatience = std::chrono::seconds(60);
constexpr size_t kMostIdsInACall = 500;
constexpr size_t kMostFurtherCalls = 10;  // Of each kind, in one query.

// It would be taken for the cluster's word on the new job.
bool is_of_this_shell(std::string_view name) {
  return name == "CUDA_VISIBLE_DEVICES" || name == "MUSTER_JOB" || name == "MUSTER_TOKEN";
}

os::Answer call_cluster(std::vector<std::string> argv, const std::stop_token& stop, int lock = -1) {
  if (argv.empty()) throw Error("a command of the description has no words");
  std::vector<std::string> environment = os::environment();
  std::erase_if(environment, [](std::string_view entry) {
    return is_of_this_shell(entry.substr(0, entry.find('=')));
  });
  const std::string program = argv.front();
  os::Answer answer = os::call({.argv = std::move(argv),
                                .limit = os::call_limit(kPatience),
                                .environment = std::move(environment),
                                .awaits_helpers = true,
                                .held = lock,
                                .stop = stop});
  if (answer.exit_code == 127 && trim(answer.err).empty())
    answer.err = fmt::format("'{}' cannot be run", program);
  return answer;
}

void add_reasons(const Description& description, Report& report, const std::stop_token& stop) {
  if (description.why.command.empty()) return;
  std::map<std::string, std::string> reasons;
  for (auto& [name, statuses] : report.statuses) {
    for (auto& [index, status] : statuses) {
      if (!status.needs_removal) continue;
      const std::string id(without_index(status.id));
      if (!reasons.contains(id) && reasons.size() < kMostFurtherCalls) {
        const os::Answer why = call_cluster(description.why.command.with(values_for_job(id)), stop);
        reasons[id] = first_group(description.why.reason, why.out);
      }
      const auto reason = reasons.find(id);
      if (reason == reasons.end() || reason->second.empty()) continue;
      const bool is_of_folder = reason->second.find("/" + name) != kNowhere;
      status.words += fmt::format(" ({}{})", reason->second,
                                  is_of_folder ? "; can the nodes see the run folder?" : "");
    }
  }
}

bool lacks_ending(const JobStatuses& listed, int index) {
  const auto found = listed.find(index);
  return found == listed.end() ||
         (found->second.phase == JobStatus::Phase::kOver && found->second.words.empty());
}

// Of the jobs that have started and are gone. Takes from `calls_left`.
JobStatuses history_of(const Description& description, const Question& question,
                       const JobStatuses& listed, size_t& calls_left, const std::stop_token& stop) {
  std::set<std::string_view> ids;
  for (const auto& [index, job] : question.jobs) {
    if (lacks_ending(listed, index) && !job.claimant.empty())
      ids.insert(without_index(job.claimant));
  }
  JobStatuses past;
  for (const std::string_view id : ids) {
    if (calls_left == 0) break;
    const os::Answer answer =
        call_cluster(description.history.command.with(values_for_job(id)), stop);
    calls_left = answer.is_late ? 0 : calls_left - 1;
    past.merge(
        report_for(description, description.history, answer, {question}).statuses[question.name]);
  }
  return past;
}

// The history may be late or out of reach, so it is believed only on why a job was ended.
void add_endings(const Description& description, const std::vector<Question>& questions,
                 Report& report, const std::stop_token& stop) {
  if (description.history.command.empty()) return;
  size_t calls_left = kMostFurtherCalls;
  for (const Question& question : questions) {
    JobStatuses& listed = report.statuses[question.name];
    JobStatuses past = history_of(description, question, listed, calls_left, stop);
    for (const auto& [index, job] : question.jobs) {
      if (job.claimant.empty() || !lacks_ending(listed, index)) continue;
      const JobStatus& record = past[index];
      if (record.ending != Ending::kExited && !record.needs_removal) {
        listed[index] = record;
      } else if (record.phase == JobStatus::Phase::kWaiting &&
                 os::now() < job.pulse_at + description.history_lag) {
        // Else a task that was cancelled would count as lost, and run again.
        listed[index] = {.phase = JobStatus::Phase::kRunning,
                         .id = job.claimant,
                         .words = "has ended; why is not known yet"};
      }
    }
  }
}

}  // namespace

Receipt submit_jobs(const Description& description, const Delivery& delivery,
                    const std::stop_token& stop) {
  using Verdict = Receipt::Verdict;
  const Submission& submission = delivery.submission;
  const int count = delivery.to - delivery.from;
  if (!delivery.after.empty() && !can_ask(description, "after")) {
    return {Verdict::kLater,
            "its description has no 'ask.after', so jobs that wait for others need the runner"};
  }
  if (count > submission.at_once.value_or(count) && !can_ask(description, "at_once"))
    return {Verdict::kTooMany};  // Smaller portions wait for each other.

  const std::string script = script_path(delivery);
  // Jobs of an earlier portion may be reading these.
  if (!os::exists(script)) os::write_with_mode(script, job_script(description, delivery), 0755);
  if (!os::exists(submission.folder() + "/environment"))
    save_environment(submission.folder(), is_of_this_shell);
  try {
    std::vector<std::string> argv = submit_words(description, delivery);
    if (description.submit.takes_stdin) {
      argv.insert(argv.begin(), {"/bin/sh", "-c", R"(exec "$@" <"$0")", script});
    } else {
      argv.push_back(script);
    }
    return receipt_for(description, call_cluster(std::move(argv), stop, delivery.lock), count > 1);
  } catch (const Error& error) {
    return {Verdict::kUnclear, error.what()};
  }
}

Report list_jobs(const Description& description, const std::vector<Question>& questions,
                 const std::stop_token& stop) {
  try {
    const os::Answer answer = call_cluster(description.list.command.with(values_for_user()), stop);
    Report report = report_for(description, description.list, answer, questions);
    if (report.failure) return report;
    add_reasons(description, report, stop);
    add_endings(description, questions, report, stop);
    return report;
  } catch (const Error& error) {
    return {error.what()};
  }
}

bool cancel_jobs(const Description& description, const std::vector<std::string>& ids,
                 const std::stop_token& stop) {
  try {
    bool has_worked = true;
    for (size_t from = 0; from < ids.size(); from += kMostIdsInACall) {
      const auto at = [&](size_t place) {
        return ids.begin() + static_cast<ptrdiff_t>(std::min(place, ids.size()));
      };
      const auto words = words_for_ids(description, {at(from), at(from + kMostIdsInACall)});
      if (words.empty()) continue;
      std::vector<std::string> argv = description.cancel.command.with(values_for_user());
      argv.insert(argv.end(), words.begin(), words.end());
      const os::Answer answer = call_cluster(std::move(argv), stop);
      has_worked &= answer.is_ok() || mentions(description.cancel.gone, answer);
    }
    return has_worked;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace muster::described

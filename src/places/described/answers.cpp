#include "places/described/answers.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "places/described/job_ids.h"

namespace muster::described {
namespace {

using Phase = JobStatus::Phase;

struct Row {
  std::string_view number;
  std::string_view name;
  std::string_view state;
  std::string_view index;  // Empty for a plain job.
};

std::vector<Row> rows_in(std::string_view text, const Regex& pattern) {
  std::vector<Row> rows;
  for (size_t from = 0; from < text.size();) {
    const std::optional<RegexMatch> match = pattern.search(text, from);
    if (!match) break;
    from = std::max(match->end, from + 1);
    const auto group = [&](std::string_view name) {
      const std::optional<size_t> number = pattern.group_named(name);
      return trim(number ? match->groups[*number].value_or("") : "");
    };
    const std::string_view index = group("index");
    rows.push_back(
        {job_number(group("id")), group("name"), group("state"), index == "0" ? "" : index});
  }
  return rows;
}

// What follows the submission's name in `text`. Nothing if that is not there.
std::optional<std::string_view> after_name(std::string_view text, const std::string& submission) {
  for (size_t at = 0; (at = text.find(submission, at)) != kNowhere; ++at) {
    const std::string_view rest = text.substr(at + submission.size());
    if (rest.empty() || !is_digit(rest.front())) return rest;
  }
  return std::nullopt;
}

// From such as "1-7:2,9", counted from 0, and below `most`.
std::vector<int> jobs_in_ranges(std::string_view text, int most) {
  std::vector<int> jobs;
  for (const std::string_view range : split(text, ',')) {
    const std::vector<std::string_view> stepped = split(range, ':');
    const std::vector<std::string_view> ends = split(stepped.front(), '-');
    const int64_t first = parse_integer(ends.front()).value_or(0);
    const int64_t last = parse_integer(ends.back()).value_or(0);
    const int64_t step = stepped.size() > 1 ? parse_integer(stepped.back()).value_or(0) : 1;
    if (first < 1 || last < first || step < 1 || step > kLargestArray)
      throw Error(fmt::format("'{}' is not a list of indices", text.substr(0, 40)));
    for (int64_t index = first; index <= std::min<int64_t>(last, most); index += step)
      jobs.push_back(static_cast<int>(index - 1));
  }
  return jobs;
}

// The name counts before the id, which is unknown if a submission's answer was lost. The id serves
// where names are cut short.
std::optional<std::vector<int>> jobs_of(const Row& row, const Question& question, int array_size) {
  const auto sent = std::ranges::find_if(
      question.sent, [&](const Sent& range) { return job_number(range.id) == row.number; });
  const std::optional<std::string_view> rest = after_name(row.name, question.name);
  if (row.number.empty() || (!rest && sent == question.sent.end())) return std::nullopt;
  const int most =
      question.jobs.empty() ? array_size : std::max(array_size, question.jobs.rbegin()->first + 1);
  if (!row.index.empty()) return jobs_in_ranges(row.index, most);
  if (sent == question.sent.end()) {
    const std::string_view part = rest.value_or("");
    return jobs_in_ranges(part.starts_with('.') ? job_number(part.substr(1)) : "1", most);
  }
  std::vector<int> jobs;
  for (int job = sent->from; job < sent->to; ++job) jobs.push_back(job);
  return jobs;
}

JobStatus status_for(const Description& description, std::string_view state) {
  const auto* found = std::ranges::find_if(kMeanings, [&](std::string_view meaning) {
    const auto pattern = description.states.find(meaning);
    return pattern != description.states.end() && pattern->second.search(state);
  });
  const auto over = [](std::string words, Ending ending) {
    return JobStatus{.phase = Phase::kOver, .words = std::move(words), .ending = ending};
  };
  if (found == kMeanings.end()) {
    return {.phase = Phase::kRunning,
            .words = fmt::format("is in state '{}'", state.substr(0, 40)),
            .is_unknown = true};
  }
  const std::string_view meaning = *found;
  if (meaning == "waiting") return {};
  if (meaning == "held")
    return {.phase = Phase::kHeld, .words = "is held, or waits for other jobs"};
  if (meaning == "running") return {.phase = Phase::kRunning};
  if (meaning == "timed_out") return over("reached its limit", Ending::kTimedOut);
  if (meaning == "out_of_memory") return over("ran out of memory", Ending::kOutOfMemory);
  if (meaning == "cancelled") return over("was cancelled from outside", Ending::kCancelled);
  if (meaning == "over") return over("", Ending::kExited);
  // The fault may be one node's, so the task gets the further jobs of a loss.
  JobStatus error = over("met an error", Ending::kLost);
  error.needs_removal = true;
  return error;
}

void take_row(const Description& description, const Row& row, const std::vector<int>& jobs,
              const Question& question, JobStatuses& statuses) {
  JobStatus status = status_for(description, row.state);
  const bool is_of_array = !row.index.empty() || jobs.size() > 1;
  for (const int job : jobs) {
    status.id =
        is_of_array ? element_id(array_id(description, row.number), job) : std::string(row.number);
    const auto asked = question.jobs.find(job);
    const bool has_claimant = asked != question.jobs.end() && !asked->second.claimant.empty();
    if (has_claimant && job_number(asked->second.claimant) != row.number) continue;
    if (has_claimant) status.id = asked->second.claimant;
    const auto earlier = statuses.find(job);
    const bool is_outlived = status.phase == Phase::kOver && earlier != statuses.end() &&
                             earlier->second.id != status.id &&
                             earlier->second.phase != Phase::kOver;
    const bool is_less_exact = earlier != statuses.end() && is_of_array && row.index.empty();
    if (!is_outlived && !is_less_exact) statuses[job] = status;
  }
}

}  // namespace

bool mentions(const Pattern& pattern, const os::Answer& answer) {
  return pattern && (pattern->search(answer.err) || pattern->search(answer.out));
}

std::string first_group(const Pattern& pattern, std::string_view text) {
  const std::optional<RegexMatch> match = pattern ? pattern->search(text) : std::nullopt;
  return std::string(trim(match ? match->groups.at(1).value_or("") : ""));
}

Receipt receipt_for(const Description& description, const os::Answer& answer, bool is_array) {
  using Verdict = Receipt::Verdict;
  const auto& submit = description.submit;
  if (answer.is_ok()) {
    const std::string number(job_number(first_group(submit.id, answer.out)));
    if (number.empty())
      return {Verdict::kUnclear,
              "'submit.id' finds no number in the answer: " + answer.complaint()};
    return {Verdict::kAccepted, is_array ? array_id(description, number) : number};
  }
  const auto verdict = [&] {
    if (!answer.exit_code || mentions(submit.maybe, answer)) return Verdict::kMaybe;
    if (mentions(submit.later, answer)) return Verdict::kLater;
    if (mentions(submit.too_many, answer)) return Verdict::kTooMany;
    return mentions(submit.refused, answer) ? Verdict::kRefused : Verdict::kUnclear;
  };
  return {verdict(), answer.complaint()};
}

Report report_for(const Description& description, const Listing& listing, const os::Answer& answer,
                  const std::vector<Question>& questions) {
  const bool is_empty = answer.exit_code && mentions(listing.empty, answer);
  if (!listing.job || (!answer.is_ok() && !is_empty)) return {answer.complaint()};
  if (listing.whole && !is_empty && !mentions(listing.whole, answer))
    return {"its answer is not a whole list of jobs"};
  const std::vector<Row> rows = rows_in(answer.out, *listing.job);
  Report report;
  for (const Question& question : questions) {
    bool is_read = false;
    for (const Row& row : rows) {
      const auto jobs = jobs_of(row, question, description.array.size);
      if (jobs) take_row(description, row, *jobs, question, report.statuses[question.name]);
      is_read |= jobs.has_value();
    }
    // With the dot it is in a job's name, and not in a path.
    const bool is_named = after_name(answer.out, "." + question.name).has_value();
    if (is_named && !is_read) return {"its list names a job that 'list.job' does not find"};
  }
  return report;
}

}  // namespace muster::described

#include "cli/notifying_report.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "probe/provenance/secrets.h"
#include "text/json.h"
#include "view/text/counts_json.h"

namespace muster::cli {
namespace {

constexpr size_t kMostFailuresTold = 10;
constexpr size_t kLongestPartOfText = 200;
constexpr Duration kNoticeLookInterval = std::chrono::milliseconds(500);

std::string part_of_text(const std::string& text) {
  return ellipsize(printable(text), kLongestPartOfText);
}

}  // namespace

NotifyingReport::NotifyingReport(bool quiet, std::function<void()> on_began,
                                 std::string usual_command)
    : ProgressReport(quiet, std::move(on_began)), usual_command_(std::move(usual_command)) {}

RunEnd NotifyingReport::tell_end_of(const std::function<RunEnd()>& launch) {
  RunEnd end{};
  try {
    end = launch();
  } catch (const std::exception& error) {
    tell_end("error", text_without_keys(error.what()));
    throw;
  }
  tell_end(end == RunEnd::kSucceeded    ? "succeeded"
           : end == RunEnd::kIncomplete ? "failed"
                                        : "interrupted",
           "");
  return end;
}

// A run that is fed begins again, with another campaign.
void NotifyingReport::began(const Campaign& campaign, const Capacity& capacity) {
  campaign_ = &campaign;
  name_ = text_without_keys(campaign.name);
  notice_ = {campaign.notify.value_or(usual_command_), campaign.home, campaign.run_dir};
  began_ = began_.value_or(os::now());
  counts_ = {};
  std::erase_if(failures_, [&](const Failure& failure) {
    const auto task = std::ranges::find(campaign.tasks, failure.id, &Task::id);
    return task == campaign.tasks.end() || task->progress.state != State::kFailed;
  });
  ProgressReport::began(campaign, capacity);  // This calls added() for each task.
}

void NotifyingReport::added(TaskIndex task) {
  ProgressReport::added(task);
  if (campaign_->tasks[task].counts()) ++counts_[campaign_->tasks[task].progress.state];
}

void NotifyingReport::removed(TaskIndex task) {
  ProgressReport::removed(task);
  if (campaign_->tasks[task].counts()) --counts_[campaign_->tasks[task].progress.state];
}

void NotifyingReport::changed(const TaskChange& change) {
  ProgressReport::changed(change);
  const Task& task = campaign_->tasks[change.task];
  if (task.part == Part::kRemoved) return;
  --counts_[change.before];
  if (task.counts()) ++counts_[task.progress.state];
  // A failure is taken back if its card proves to be at fault.
  std::erase_if(failures_, [&](const Failure& failure) { return failure.id == task.id; });
  if (task.progress.state != State::kFailed || failures_.size() == kMostFailuresTold) return;
  failures_.push_back({task.id, text_without_keys(campaign_->label_of(task)),
                       text_without_keys(change.reason), campaign_->dir_of(task)});
}

std::optional<Instant> NotifyingReport::refresh(Instant now) {
  tell_first_failure();
  const std::optional<Instant> next = ProgressReport::refresh(now);
  if (is_notice_over()) return next;
  return std::min(next.value_or(Instant::max()), now + kNoticeLookInterval);
}

void NotifyingReport::tell_first_failure() {
  if (failures_.empty() || notice_.command.empty() || std::exchange(has_told_failure_, true))
    return;
  const Failure& first = failures_.front();
  tell("", "",
       fmt::format("{}: task {} ({}) failed: {}; {} so far", part_of_text(name_), first.id,
                   part_of_text(first.label), part_of_text(first.reason),
                   format_counts(counts_, {})));
}

void NotifyingReport::tell_end(std::string_view outcome, const std::string& error) {
  tell_first_failure();
  wait_for_notice();
  if (notice_.command.empty()) return;
  const std::string_view how = outcome == "error"         ? "could not go on"
                               : outcome == "interrupted" ? "was interrupted"
                                                          : outcome;
  tell(outcome, error,
       fmt::format("{} {} after {}: {}{}{}", part_of_text(name_), how,
                   format_duration(os::now() - began_.value_or(os::now())),
                   error.empty() ? "" : part_of_text(error), error.empty() ? "" : "; ",
                   format_counts(counts_, {})));
  wait_for_notice();
}

// Only the end has an `outcome`.
void NotifyingReport::tell(std::string_view outcome, const std::string& error,
                           const std::string& text) {
  notice_.event = outcome.empty() ? "failure" : "end";
  notice_.text = text;
  notice_.summary = summary(outcome, error);
  try {
    process_.emplace(program_, notice_);
  } catch (const Error& trouble) {
    complain(fmt::format("could not be run: {}", trouble.what()));
  }
}

std::string NotifyingReport::summary(std::string_view outcome, const std::string& error) const {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("event").string(notice_.event).key("outcome").string_or_null(outcome);
  json.key("error").string_or_null(error).key("name").string(name_);
  json.key("dir")
      .string(without_secrets(notice_.run_dir))
      .key("host")
      .string(os::Host::here().name);
  json.key("seconds").number(to_seconds(os::now() - began_.value_or(os::now())));
  write_counts(json, counts_).key("failures").begin_array();
  for (const Failure& failure : failures_) {
    json.begin_object().key("id").integer(failure.id).key("task").string(failure.label);
    json.key("reason").string(failure.reason).key("dir").string(without_secrets(failure.dir));
    json.end_object();
  }
  json.end_array().end_object();
  return text;
}

bool NotifyingReport::is_notice_over() {
  if (!process_) return true;
  const auto complaint = process_->outcome();
  if (!complaint) return false;
  process_.reset();
  if (!complaint->empty()) complain(*complaint);
  return true;
}

void NotifyingReport::wait_for_notice() {
  while (!is_notice_over()) os::sleep_for(std::chrono::milliseconds(5));
}

// The command is not shown, since a hook's address is a secret.
void NotifyingReport::complain(const std::string& complaint) {
  if (!std::exchange(has_complained_, true))
    warn("the 'notify' command " + complaint, "the run is not affected");
}

}  // namespace muster::cli

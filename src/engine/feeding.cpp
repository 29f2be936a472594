#include "engine/feeding.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "engine/draft.h"

namespace muster {
namespace {

class WarningCollector : public SilentObserver {
 public:
  explicit WarningCollector(FeedAnswer& answer) : answer_(answer) {}

  void warn(const std::string& message, const std::string& hint) override {
    answer_.warnings.emplace_back(message, hint);
  }
  void warn(const Diagnostics& diagnostics) override {
    answer_.diagnostics += diagnostics.render();
  }

 private:
  FeedAnswer& answer_;
};

void go_on_from(const Launched& present, LaunchOptions& next) {
  next.earlier = {.selections = present.options.earlier.selections};
  next.earlier.selections.push_back(present.options.selection);
  for (const Task& task : present.campaign.tasks) {
    if (task.part != Part::kSelected) continue;
    next.earlier.tasks[task.id] = task.progress.state;
    if (task.is_unfinished() && present.options.allows_cleaned_for(task.id))
      next.earlier.allowed_cleaned.insert(task.id);
  }
  next.places.has_had_tasks = true;
}

// To take a task out of the file is to drop it. To leave it out of -p may as well mean "and also".
void refuse_to_drop_tasks(const Launched& present, const LaunchOptions& next, const Plan& plan) {
  const auto origin_of = [](const LaunchOptions& options) {
    return std::tie(options.campaign_file, options.overrides, options.format_options);
  };
  if (!next.campaign_file.empty() && origin_of(next) == origin_of(present.options)) return;
  const std::set<TaskId> removed(plan.matching.newly_removed.begin(),
                                 plan.matching.newly_removed.end());
  const auto is_dropped = [&](const Task& task) {
    return task.is_unfinished() && task.progress.state != State::kRunning && !task.checkpoint &&
           removed.contains(task.id);
  };
  const auto& tasks = present.campaign.tasks;
  const auto first = std::ranges::find_if(tasks, is_dropped);
  if (first == tasks.end()) return;
  throw UsageError(
      fmt::format("this command leaves out {} that the runner has yet to start, such as {} ({})",
                  count_of(std::ranges::count_if(tasks, is_dropped), "task"), first->id,
                  present.campaign.label_of(*first)),
      "give the runner's values along with the new ones, or 'muster cancel' those tasks first");
}

// Throws what the launch would throw, and writes nothing.
void check_next(const Launched& present, NextLaunch& next, RunObserver& observer) {
  const RunFolder& folder = present.run.folder();
  LaunchOptions options = next.options;
  Diagnostics diagnostics = next.diagnostics;
  go_on_from(present, options);
  Draft draft(*next.source_to_check, folder, diagnostics);
  Executors(folder.path(), folder.supervisors(), draft.campaign, observer, options.places)
      .chosen()
      .describe(options.capacity);
  draft.make_plan(&present.run, options, observer, diagnostics);
  refuse_to_drop_tasks(present, options, draft.plan);
  observer.warn(diagnostics);
  announce(draft.plan, observer);
}

}  // namespace

bool Feeding::accept_one(const Launched& present) {
  const auto request = inbox_.take();
  if (!request) return false;
  FeedAnswer answer;
  WarningCollector warnings(answer);
  try {
    NextLaunch next = read_(*request);
    check_next(present, next, warnings);
    next.source_to_check.reset();
    next_ = std::move(next);
    answer_ = std::move(answer);
    return true;
  } catch (const InputError& error) {
    answer = {FeedAnswer::Verdict::kMistake, error.diagnostics().render()};
  } catch (const UsageError& error) {
    answer = {.verdict = FeedAnswer::Verdict::kMistake, .error = {error.what(), error.hint()}};
  } catch (const Error& error) {
    answer = {.error = {error.what(), error.hint()}};
  } catch (const std::exception& error) {
    answer = {.error = {error.what(), ""}};
  }
  inbox_.answer(encode(answer));
  return false;
}

NextLaunch Feeding::take_next(const Launched& present) {
  go_on_from(present, next_.options);
  if (next_.on_accepted) next_.on_accepted();
  return std::exchange(next_, {});
}

void Feeding::confirm(const Campaign& campaign, const Plan& plan, const LaunchOptions& options) {
  if (!answer_) return;
  FeedAnswer answer = *std::exchange(answer_, std::nullopt);
  answer.verdict = FeedAnswer::Verdict::kAccepted;
  answer.redone = plan.redone;
  answer.selected = plan.named;
  for (TaskIndex index = 0; index < plan.matching.rows.size(); ++index) {
    const Task& task = campaign.tasks[index];
    const auto before = options.earlier.tasks.find(task.id);
    const bool was_due = before != options.earlier.tasks.end() && !has_ended(before->second);
    if (was_due || !task.is_unfinished() || task.progress.redo) continue;
    ++(plan.matching.rows[index] == Matching::Row::kNew ? answer.added : answer.resumed);
  }
  inbox_.answer(encode(answer));
}

}  // namespace muster

#include "engine/code_guard.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr int kTimeBetweenPerCost = 100;

// The description and the files that tasks are made from have their own way of being stale.
std::vector<std::string> accounted_files(const Campaign& campaign, const TaskSource& source) {
  std::set<std::string> files;
  for (const Task& task : campaign.tasks) {
    for (const Param& param : task.params.all()) {
      if (param.form != Param::Form::kFile) continue;
      files.insert(os::normal_path(os::join_path(campaign.home, param.text)));
    }
  }
  std::vector<std::string> all = source.own_files();
  all.insert(all.end(), files.begin(), files.end());
  return all;
}

std::string some_of(const std::vector<std::string>& files) {
  if (files.size() <= 3) return join(files, ", ");
  return fmt::format("{}, {} and {} more", files[0], files[1], files.size() - 2);
}

}  // namespace

CodeGuard::CodeGuard(const Campaign& campaign, const TaskSource& source, RunObserver& observer,
                     Diagnostics& diagnostics)
    : campaign_(campaign),
      observer_(observer),
      watch_(campaign.home, accounted_files(campaign, source)) {
  for (const SnapshotRule& rule : source.snapshot_rules()) {
    try {
      snapshot_of_[rule.step] =
          &snapshots_.try_emplace(rule.globs, campaign.home, rule.globs).first->second;
    } catch (const UsageError& error) {
      diagnostics.error(campaign.steps[rule.step].span_of("snapshot"), "{}", error.what())
          .hint(error.hint());
    }
  }
}

std::vector<std::string> CodeGuard::begin(const RunFolder& run,
                                          const std::vector<std::string>& earlier) {
  const auto any_task = [&](const auto& predicate) {
    return std::ranges::any_of(campaign_.tasks,
                               [&](const Task& task) { return predicate(task.progress.state); });
  };
  if (!any_task([](State state) { return !has_ended(state); })) return earlier;
  for (auto& [globs, snapshot] : snapshots_) snapshot.take(run);

  const std::vector<std::string> changed = watch_.changed_since(earlier);
  if (!changed.empty() &&
      any_task([](State state) { return has_succeeded(state) || is_active(state); })) {
    observer_.warn("the code has changed since this run was last launched: " + some_of(changed),
                   "finished tasks ran the earlier code; '--redo all' or '--new' starts over");
  }
  return watch_.listing();
}

std::string CodeGuard::locate(StepIndex step, const std::string& path) const {
  const auto snapshot = snapshot_of_.find(step);
  return snapshot != snapshot_of_.end() ? snapshot->second->locate(path) : path;
}

void CodeGuard::before_start(StepIndex step) {
  if (snapshot_of_.contains(step)) return;
  has_unchecked_starts_ = true;
  if (os::now() >= next_look_) look();
}

void CodeGuard::at_end() {
  if (has_unchecked_starts_) look();
}

void CodeGuard::look() {
  const Instant began = os::now();
  const std::vector<std::string> changed = watch_.newly_changed();
  next_look_ = began + kTimeBetweenPerCost * (os::now() - began);
  has_unchecked_starts_ = false;
  if (changed.empty()) return;
  observer_.warn("the code has changed while the run goes on: " + some_of(changed),
                 std::exchange(has_warned_, true)
                     ? ""
                     : "tasks that start after an edit run the new code; 'snapshot: true' "
                       "prevents that");
}

}  // namespace muster

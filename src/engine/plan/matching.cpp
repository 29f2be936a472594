#include "engine/plan/matching.h"

#include <algorithm>
#include <map>
#include <optional>

namespace muster {
namespace {

using Names = std::set<std::string>;

Names identifying_names(const Params& params) {
  Names names;
  for (const Param& param : params.all()) {
    if (param.identifies()) names.emplace(param.root());
  }
  return names;
}

class Matcher {
 public:
  explicit Matcher(Campaign& campaign) : campaign_(campaign), ranks_(campaign.tasks.size(), 0) {
    matching_.rows.resize(campaign.tasks.size(), Matching::Row::kNew);
    for (const Step& step : campaign.steps) steps_[step.name].step = &step;
    for (Task& task : campaign.tasks) {
      task.id = 0;
      StepNames& step = steps_[campaign.step_of(task).name];
      if (!step.names) step.names = identifying_names(task.params);
    }
  }

  void take(const TaskRecord& record) {
    if (stored_.empty()) index_tasks();
    const auto index = find(record);
    // The tasks of a void checkpoint have been reported already, as redone. A trial that has not
    // begun is no loss.
    const bool is_history = record.progress.is_dropped() ||
                            (record.removed && record.params.find("file")) ||
                            (record.progress.serial == 0 && record.params.find(kTrialParam));
    stored_.push_back({record.id, index, record.progress.state, record.removed, is_history});
    if (!index) {
      note_added_params(record);
      return;
    }
    // Two rows can mean one task, where `was` came only after a launch without it. The one that has
    // done more wins.
    const State state = record.progress.state;
    const auto rank = static_cast<uint8_t>(1 + (has_succeeded(state) ? 4 : 0) +
                                           (is_active(state) ? 2 : 0) + (record.removed ? 0 : 1));
    if (rank <= ranks_[*index]) return;
    ranks_[*index] = rank;

    Task& task = campaign_.tasks[*index];
    task.id = record.id;
    task.folder = record.folder;
    task.fingerprint = record.fingerprint;
    task.progress = record.progress;
    const bool is_current = !record.removed && record.params == task.params &&
                            record.kind == campaign_.kind_of(task).id;
    matching_.rows[*index] = is_current ? Matching::Row::kCurrent : Matching::Row::kOutdated;
  }

  Matching finish() && {
    TaskId last_id = 0;
    for (const Stored& row : stored_) {
      last_id = std::max(last_id, row.id);
      if (row.task && campaign_.tasks[*row.task].id == row.id) continue;
      if (!row.is_history) ++matching_.removed[row.state];
      if (!row.was_removed) matching_.newly_removed.push_back(row.id);
    }
    for (Task& task : campaign_.tasks) {
      if (task.id == 0) task.id = ++last_id;
    }
    return std::move(matching_);
  }

 private:
  struct Stored {
    TaskId id;
    std::optional<TaskIndex> task;
    State state;
    bool was_removed;
    bool is_history;
  };
  struct StepNames {
    const Step* step = nullptr;
    std::optional<Names> names;
  };

  void index_tasks() {
    by_key_.reserve(campaign_.tasks.size());
    for (const Task& task : campaign_.tasks) {
      by_key_.emplace_back(identity_of(campaign_.step_of(task).name, task.params), by_key_.size());
    }
    std::ranges::sort(by_key_);
  }

  std::optional<TaskIndex> find(const Key& key) const {
    const auto found = std::ranges::lower_bound(by_key_, key, {}, &KeyedTask::first);
    if (found == by_key_.end() || found->first != key) return std::nullopt;
    return found->second;
  }

  std::optional<TaskIndex> find(const TaskRecord& record) const {
    if (const auto index = find(identity_of(record.step, record.params))) return index;
    const auto step = steps_.find(record.step);
    if (step == steps_.end()) return std::nullopt;

    for (const Params& assumed : {Params(), step->second.step->assumed}) {
      if (const auto index =
              find(identity_of(record.step, completed_params(record.params, assumed))))
        return index;
    }
    return find(record.first_key);  // A parameter that was added has been taken out again.
  }

  void note_added_params(const TaskRecord& record) {
    const auto step = steps_.find(record.step);
    if (step == steps_.end() || record.progress.attempts == 0) return;
    const Names has = step->second.names.value_or(Names());
    const Names had = identifying_names(record.params);
    if (!std::ranges::includes(has, had)) return;
    const Names assumed = identifying_names(step->second.step->assumed);
    for (const std::string& name : has) {
      if (!had.contains(name) && !assumed.contains(name)) matching_.added_params.insert(name);
    }
  }

  using KeyedTask = std::pair<Key, TaskIndex>;

  Campaign& campaign_;
  std::map<std::string, StepNames> steps_;
  std::vector<KeyedTask> by_key_;
  std::vector<uint8_t> ranks_;
  std::vector<Stored> stored_;
  Matching matching_;
};

}  // namespace

void name_folder(const Campaign& campaign, Task& task) {
  if (!task.folder.empty()) return;
  task.folder = folder_for(task.id, campaign.step_of(task).name, task.params);
  task.folder.shrink_to_fit();
}

Matching match_tasks(Campaign& campaign, const ForEachRecord& for_each_record) {
  Matcher matcher(campaign);
  for_each_record([&](const TaskRecord& record) { matcher.take(record); });
  return std::move(matcher).finish();
}

Matching grow_and_match(Campaign& campaign, FollowedCheckpoints& checkpoints,
                        const CheckpointRecords& records, bool looks,
                        const ForEachRecord& for_each_record) {
  // Checkpoints are found by their writer's id, and a follower may be followed in turn.
  for (TaskIndex next = 0;;) {
    Matching matching = match_tasks(campaign, for_each_record);
    for (Task& task : campaign.tasks) name_folder(campaign, task);
    for (const size_t end = campaign.tasks.size(); next < end; ++next) {
      const Task& task = campaign.tasks[next];
      if (!checkpoints.is_followed(task)) continue;
      checkpoints.restore(next, records);
      if (looks && !is_active(task.progress.state) && !task.progress.redo) {
        checkpoints.look(next, WriterState::kAtRest);
      }
    }
    if (next < campaign.tasks.size()) continue;
    // The gates have their new members, and nothing has been counted yet.
    checkpoints.forget_joined();
    return matching;
  }
}

}  // namespace muster

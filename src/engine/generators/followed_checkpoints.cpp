#include "engine/generators/followed_checkpoints.h"

#include <algorithm>

#include "base/strings.h"
#include "os/glob.h"
#include "os/path.h"
#include "store/cleaned.h"

namespace muster {

using Fate = CheckpointRecord::Fate;

FollowedCheckpoints::FollowedCheckpoints(Campaign& campaign, TaskSource& source)
    : campaign_(campaign),
      source_(source.followers()),
      followers_(campaign.steps.size()),
      holder_(campaign) {
  for (StepIndex step = 0; step < campaign.steps.size(); ++step) {
    if (const auto& rule = campaign.steps[step].follows) followers_[rule->step].push_back(step);
  }
}

FollowedCheckpoints::Stream& FollowedCheckpoints::stream_of(TaskIndex writer, StepIndex follower) {
  const auto [place, is_new] = streams_.try_emplace({writer, follower});
  if (!is_new) return place->second;
  try {
    place->second.watch.emplace(campaign_.dir_of(campaign_.tasks[writer]),
                                source_->checkpoint_place(campaign_, follower, writer),
                                campaign_.steps[follower].follows.value_or(FollowRule()),
                                campaign_.held_folder_of(writer, follower) + "/seen");
  } catch (const Error& error) {
    report(follower, "place",
           {fmt::format("cannot tell where to look: {}", error.what()), error.hint(), true});
  }
  return place->second;
}

void FollowedCheckpoints::restore(TaskIndex writer, const CheckpointRecords& records) {
  const Task& task = campaign_.tasks[writer];
  for (const StepIndex follower : followers_[campaign_.kind_of(task).step]) {
    const auto stored = records.find({task.id, campaign_.steps[follower].name});
    if (stored == records.end()) continue;
    Stream& stream = stream_of(writer, follower);
    for (const CheckpointRecord& record : stored->second) {
      stream.last_number = record.number;
      if (!stream.watch || !os::glob_matches(stream.watch->pattern(), record.path)) continue;
      if (record.fate == Fate::kOpen) {
        if (task.progress.state != State::kDone) stream.watch->suspect(record.path);
        continue;
      }
      stream.watch->know(record.path, record.stamp);
      const CheckpointIndex index = campaign_.checkpoints.size();
      add(record, writer, follower);
      holder_.adopt(index);
      if (record.fate == Fate::kTaken)
        unheld_[index] = campaign_.origin_of(campaign_.checkpoints[index]);
    }
  }
}

void FollowedCheckpoints::look(TaskIndex writer, WriterState state) {
  const Task& task = campaign_.tasks[writer];
  for (const StepIndex follower : followers_[campaign_.kind_of(task).step]) {
    Stream& stream = stream_of(writer, follower);
    if (!stream.watch) continue;
    looked_at_.emplace(writer, follower);
    const std::string dir = campaign_.dir_of(task);
    // What cleaning has left of a checkpoint, such as a log, is no new checkpoint.
    const bool is_cleaned = state == WriterState::kAtRest && read_cleaning(dir);
    try {
      for (const FoundCheckpoint& seen : stream.watch->look(state)) {
        if (!is_cleaned || !os::path_inside(os::normal_path(os::join_path(dir, seen.path)), dir))
          take(seen, writer, follower, state);
      }
    } catch (const Error& error) {
      report(follower, "marker",
             {fmt::format("cannot work out 'ready': {}", error.what()), error.hint(), true});
    }
    if (stream.checkpoints.empty() && task.progress.has_result() && !is_cleaned) {
      report(follower, "nothing",
             {fmt::format("task {} ({}) has left nothing that matches '{}'", task.id,
                          campaign_.label_of(task), stream.watch->pattern()),
              fmt::format("compare 'files' and 'ready' with what is in {}", os::short_path(dir))});
    }
  }
}

void FollowedCheckpoints::take(const FoundCheckpoint& seen, TaskIndex writer, StepIndex follower,
                               WriterState state) {
  Stream& stream = stream_of(writer, follower);
  if (seen.fate == Fate::kOpen) {  // In case the writer and this runner die together.
    unsaved_.insert(campaign_.checkpoints.size());
    const CheckpointRecord record{.number = ++stream.last_number,
                                  .path = seen.path,
                                  .stamp = seen.stamp,
                                  .fate = Fate::kOpen};
    campaign_.checkpoints.push_back({record, follower, writer});
    return;
  }
  const bool is_torn = seen.fate == Fate::kTorn;
  const std::string origin = os::join_path(campaign_.dir_of(campaign_.tasks[writer]), seen.path);
  CheckpointRecord record{
      .path = seen.path, .stamp = seen.stamp, .sample = sample_checkpoint(seen.source)};

  if (const auto latest = stream.latest.find(seen.path); latest != stream.latest.end()) {
    Checkpoint& earlier = campaign_.checkpoints[latest->second];
    // Copying a run gives its files new times, and must not have them all evaluated again.
    if (state == WriterState::kAtRest && earlier.fate != Fate::kVoid &&
        earlier.stamp.size == record.stamp.size && earlier.sample == record.sample) {
      earlier.stamp = record.stamp;
      unsaved_.insert(latest->second);
      return;
    }
    record.version = earlier.version + (earlier.fate == Fate::kTorn ? 0 : 1);
    if (seen.completes) {
      std::ranges::copy(earlier.judges, std::back_inserter(growth_.superseded));
      void_checkpoint(latest->second);
      report(follower, "grown",
             {fmt::format("{} has grown since it was taken, and is evaluated anew",
                          os::short_path(origin)),
              "with 'ready' or 'settle' under 'follow', Muster waits for all of it"});
    }
  }
  record.number = ++stream.last_number;
  record.fate = seen.fate;
  record.is_kept = !is_torn && campaign_.steps[follower].follows.value_or(FollowRule()).keeps;
  if (is_torn) {
    report(follower, "torn",
           {fmt::format("{} is left out: its task died while writing it", os::short_path(origin))});
  }
  unsaved_.insert(campaign_.checkpoints.size());
  if (!is_torn) unheld_[campaign_.checkpoints.size()] = seen.source;
  add(record, writer, follower);
}

void FollowedCheckpoints::add(const CheckpointRecord& record, TaskIndex writer,
                              StepIndex follower) {
  const CheckpointIndex index = campaign_.checkpoints.size();
  campaign_.checkpoints.push_back({record, follower, writer});
  Stream& stream = stream_of(writer, follower);
  stream.latest[record.path] = index;
  if (record.fate != Fate::kTaken) return;
  stream.checkpoints.push_back(index);
  try {
    std::ranges::copy(source_->grow(campaign_, index), std::back_inserter(growth_.joined));
  } catch (const Error& error) {
    report(follower, "tasks",
           {fmt::format("cannot make tasks for {}: {}", record.path, error.what()), error.hint(),
            true});
  }
}

std::vector<std::string> FollowedCheckpoints::folders_of(TaskIndex writer) const {
  std::vector<std::string> folders;
  for (auto at = streams_.lower_bound({writer, 0});
       at != streams_.end() && at->first.first == writer; ++at) {
    if (const auto& watch = at->second.watch)
      std::ranges::copy(watch->folders(), std::back_inserter(folders));
  }
  return folders;
}

std::optional<Instant> FollowedCheckpoints::next_look_at(TaskIndex writer) const {
  std::optional<Instant> first;
  for (auto at = streams_.lower_bound({writer, 0});
       at != streams_.end() && at->first.first == writer; ++at) {
    const auto& watch = at->second.watch;
    const auto time = watch ? watch->next_look() : std::nullopt;
    if (time && (!first || time < first)) first = time;
  }
  return first;
}

void FollowedCheckpoints::void_checkpoint(CheckpointIndex index) {
  Checkpoint& checkpoint = campaign_.checkpoints[index];
  if (checkpoint.fate != Fate::kTaken) return;
  checkpoint.fate = Fate::kVoid;
  unsaved_.insert(index);
  unheld_.erase(index);
  std::erase(stream_of(checkpoint.writer, checkpoint.follower).checkpoints, index);
}

void FollowedCheckpoints::save(Store& store) {
  for (const auto& [index, source] : std::exchange(unheld_, {})) {
    const std::vector<TaskIndex>& judges = campaign_.checkpoints[index].judges;
    const auto is_done = [&](TaskIndex judge) {
      return has_succeeded(campaign_.tasks[judge].progress.state);
    };
    if (!std::ranges::all_of(judges, is_done)) holder_.hold(index, source);
  }
  for (const auto& key : std::exchange(looked_at_, {})) {
    if (auto& watch = streams_[key].watch) watch->drop_links();
  }
  for (const CheckpointIndex index : std::exchange(unsaved_, {})) {
    store.save_checkpoint(campaign_, campaign_.checkpoints[index]);
  }
}

const std::vector<CheckpointIndex>& FollowedCheckpoints::checkpoints_of(TaskIndex writer,
                                                                        StepIndex follower) const {
  static const std::vector<CheckpointIndex> none;
  const auto stream = streams_.find({writer, follower});
  return stream != streams_.end() ? stream->second.checkpoints : none;
}

std::optional<Withdrawn> FollowedCheckpoints::objection(const Task& task) {
  if (!task.checkpoint) return std::nullopt;
  const Checkpoint& checkpoint = campaign_.checkpoints[*task.checkpoint];
  // Once one judge has begun, the others must run too, or their mean would not be comparable.
  const bool has_begun = std::ranges::any_of(checkpoint.judges, [&](TaskIndex judge) {
    return campaign_.tasks[judge].progress.attempts > 0;
  });
  const auto is_successor = [&](CheckpointIndex other) {
    return other > *task.checkpoint && !campaign_.checkpoints[other].judges.empty();
  };
  const FollowRule rule = campaign_.step_of(task).follows.value_or(FollowRule());
  if (rule.only_latest && !has_begun &&
      std::ranges::any_of(checkpoints_of(checkpoint.writer, checkpoint.follower), is_successor)) {
    return Withdrawn{State::kStopped, "a later checkpoint came"};
  }

  holder_.refresh(*task.checkpoint);
  const std::string file = campaign_.source_of(checkpoint);
  if (holder_.has_own_copy(*task.checkpoint) ? os::exists(file) : is_intact(file, checkpoint.stamp))
    return std::nullopt;
  const bool may_lose = rule.only_latest || (!rule.holds && !rule.keeps);
  if (!rule.only_latest) {
    report(checkpoint.follower, "gone",
           {fmt::format("{} was removed or rewritten before its turn{}",
                        os::short_path(campaign_.origin_of(checkpoint)),
                        may_lose ? ", and is left out" : ""),
            rule.keeps ? "" : "'keep: true' under 'follow' keeps a copy of each checkpoint"});
  }
  const State state = !may_lose ? State::kFailed : has_begun ? State::kSkipped : State::kStopped;
  return Withdrawn{state, fmt::format("{} before its turn", kLostCheckpoint)};
}

std::vector<FollowedFiles> FollowedCheckpoints::followed_files(TaskIndex index) {
  const Task& writer = campaign_.tasks[index];
  std::vector<FollowedFiles> all;
  if (!is_followed(writer)) return all;
  for (const StepIndex follower : followers_[campaign_.kind_of(writer).step]) {
    const FollowRule rule = campaign_.steps[follower].follows.value_or(FollowRule());
    const auto& watch = stream_of(index, follower).watch;
    if (!watch) continue;
    const bool links = (rule.holds || rule.keeps) && watch->pattern().find("..") == kNowhere;
    all.push_back(
        {links ? watch->pattern() : "", campaign_.held_folder_of(index, follower) + "/seen"});
  }
  return all;
}

void FollowedCheckpoints::check_reading(const Task& task, Outcome& outcome) {
  if (!task.checkpoint || outcome.ending != Ending::kExited || outcome.exit_code != 0 ||
      holder_.has_own_copy(*task.checkpoint)) {
    return;
  }
  const Checkpoint& checkpoint = campaign_.checkpoints[*task.checkpoint];
  const auto now = CheckpointFiles::at(campaign_.source_of(checkpoint));
  // Removing the checkpoint changes nothing that was read, and a folder's largest file may be the
  // task's own.
  const auto is_it = [&](const auto& part) { return part.second == checkpoint.stamp; };
  if (!now || now->stamp == checkpoint.stamp || std::ranges::any_of(now->parts, is_it)) return;
  outcome.ending = Ending::kGivenUp;
  outcome.reason = fmt::format("{} while it was read", kLostCheckpoint);
}

void FollowedCheckpoints::task_ended(const Task& task) {
  if (!task.checkpoint) return;
  const Checkpoint& checkpoint = campaign_.checkpoints[*task.checkpoint];
  if (!checkpoint.is_held || campaign_.has_active_judge(checkpoint)) return;
  holder_.deliver_additions(*task.checkpoint);
  for (const std::string& file : holder_.take_undelivered()) {
    growth_.problems.push_back({fmt::format(
        "{} could not go beside its checkpoint, since its place there has gone or is taken",
        os::short_path(file))});
  }
  for (const StepIndex follower :
       followers_[campaign_.kind_of(campaign_.tasks[checkpoint.writer]).step]) {
    if (auto& watch = stream_of(checkpoint.writer, follower).watch)
      watch->overlook_additions(checkpoint.path);
  }
}

// Once for each step, since what goes wrong for one task goes wrong for most.
void FollowedCheckpoints::report(StepIndex follower, std::string_view topic, Problem problem) {
  if (!reported_.emplace(follower, topic).second) return;
  problem.message = fmt::format("step '{}': {}", campaign_.steps[follower].name, problem.message);
  growth_.problems.push_back(std::move(problem));
}

}  // namespace muster

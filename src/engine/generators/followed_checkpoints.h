// Turns what tasks have written into the tasks of the steps that follow them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/generators/checkpoint_holder.h"
#include "model/task_record.h"
#include "model/task_source.h"
#include "probe/checkpoint_watch.h"
#include "store/store.h"

namespace muster {

class FollowedCheckpoints {
 public:
  using Problem = Growth::Problem;

  // Both arguments must outlive this.
  FollowedCheckpoints(Campaign& campaign, TaskSource& source);

  bool is_followed(const Task& task) const {
    const StepIndex step = campaign_.kind_of(task).step;
    return step < followers_.size() && !followers_[step].empty();
  }

  // These add checkpoints, and tasks without ids, to the campaign. The writer must have its id.
  void restore(TaskIndex writer, const CheckpointRecords& records);
  void look(TaskIndex writer, WriterState state);

  // After a look at a running writer.
  std::vector<std::string> folders_of(TaskIndex writer) const;
  std::optional<Instant> next_look_at(TaskIndex writer) const;

  // What a writer that is redone had written no longer counts.
  void void_checkpoint(CheckpointIndex index);

  // Begins to hold what is new, and stores what has changed.
  void save(Store& store);
  CheckpointHolder& holder() { return holder_; }

  std::vector<FollowedFiles> followed_files(TaskIndex writer);
  // For a follower's attempt that has ended: takes back a score that may be of another version.
  void check_reading(const Task& task, Outcome& outcome);
  void task_ended(const Task& task);

  // The superseded tasks are those of checkpoints that were only a part of a later one.
  Growth take_growth() { return std::exchange(growth_, {}); }
  void forget_joined() { growth_.joined.clear(); }

  // The writer's checkpoints, in the order in which they were taken.
  const std::vector<CheckpointIndex>& checkpoints_of(TaskIndex writer, StepIndex follower) const;

  // For a follower's task that is about to start: why it should not, if its checkpoint is outdated.
  std::optional<Withdrawn> objection(const Task& task);

 private:
  struct Stream {
    std::optional<CheckpointWatch> watch;  // None if its pattern cannot be worked out.
    std::vector<CheckpointIndex> checkpoints;
    std::map<std::string, CheckpointIndex> latest;  // By path.
    uint32_t last_number = 0;
  };

  Stream& stream_of(TaskIndex writer, StepIndex follower);
  void take(const FoundCheckpoint& seen, TaskIndex writer, StepIndex follower, WriterState state);
  void add(const CheckpointRecord& record, TaskIndex writer, StepIndex follower);
  void report(StepIndex follower, std::string_view topic, Problem problem);

  Campaign& campaign_;
  FollowerSource* source_;
  std::vector<std::vector<StepIndex>> followers_;  // By step.
  std::map<std::pair<TaskIndex, StepIndex>, Stream> streams_;
  std::set<CheckpointIndex> unsaved_;
  std::map<CheckpointIndex, std::string> unheld_;  // With where each can be read.
  std::set<std::pair<TaskIndex, StepIndex>> looked_at_;
  CheckpointHolder holder_;
  Growth growth_;
  std::set<std::pair<StepIndex, std::string_view>> reported_;
};

}  // namespace muster

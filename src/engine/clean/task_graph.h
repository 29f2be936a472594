// Which of a run's tasks came from which, and what those that have yet to finish need.
// Where the campaign file no longer tells, a task is taken to need all tasks of the earlier steps.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/read/run_view.h"

namespace muster {

using TaskIds = std::set<TaskId>;

class TaskGraph {
 public:
  struct Node {
    std::string step;
    std::string folder;
    Progress progress;
    bool is_removed = false;
    // It runs, or a launch would run it. A task that has failed goes on from its folder.
    bool is_unfinished = false;
    std::optional<TaskId> writer;  // Of a follower's task.
  };

  // `source` is the campaign file as it is now, or null. Throws InputError.
  TaskGraph(RunView& view, TaskSource* source);

  const std::map<TaskId, Node>& tasks() const { return tasks_; }  // The stored ones.

  // Both include `ids`.
  TaskIds sources_of(const TaskIds& ids) const { return reach(ids, needs_, members_); }
  TaskIds products_of(const TaskIds& ids) const { return reach(ids, memberships_, needers_); }

  TaskIds needed() const { return sources_of(wanted_); }  // Now, or by tasks that are yet to come.
  const TaskIds& picked() const { return picked_; }       // With the writers of picked checkpoints.

  // Absolute paths that must stay as they are.
  const std::set<std::string>& inputs() const { return inputs_; }
  const std::set<std::string>& needed_paths() const { return needed_paths_; }
  const std::map<TaskId, std::set<std::string>>& picked_files() const { return picked_files_; }

 private:
  // Tasks that are needed together share a group, so that N tasks after M cost N + M.
  using Group = uint32_t;
  using Edges = std::map<uint32_t, std::vector<uint32_t>>;

  static TaskIds reach(const TaskIds& ids, const Edges& to_groups, const Edges& to_tasks);
  Group add_group(const std::vector<TaskId>& members);
  void add_need(TaskId task, Group group);

  void add_stored(RunView& view);
  TaskIds add_campaign(RunView& view, TaskSource& source);  // Gives the tasks that it has.
  void add_pick(const Campaign& campaign, TaskId picker, const std::vector<TaskIndex>& winners);
  void add_needs_to_come(const Campaign& campaign, bool is_searching);
  void add_earlier_steps(const std::vector<std::string>& steps, const TaskIds& ids);

  std::map<TaskId, Node> tasks_;
  Edges needs_;                                  // By task: its groups.
  Edges needers_;                                // The other way round.
  Edges members_;                                // By group: its tasks.
  Edges memberships_;                            // The other way round.
  std::map<TaskId, std::vector<TaskId>> named_;  // Whose folders each task's command has named.
  TaskIds wanted_;
  TaskIds picked_;
  std::set<std::string> inputs_;
  std::set<std::string> needed_paths_;
  std::map<TaskId, std::set<std::string>> picked_files_;  // By their writer.
};

}  // namespace muster

#include "engine/clean/task_graph.h"

#include <algorithm>

#include "engine/generators/searches.h"
#include "engine/plan/named_outputs.h"
#include "os/path.h"

namespace muster {
namespace {

bool will_run(const Progress& progress) {
  return !has_succeeded(progress.state) && !progress.is_pruned;
}

bool is_edited_since_launch(const RunView& view) {
  const RunRecord& run = view.run();
  if (!run.own_files_digest.empty())
    return run.own_files_digest != digest_own_files(run, view.folder().path());
  return std::ranges::any_of(run.own_files, [&](const std::string& file) {
    const int64_t modified_ns = os::modified_ns(os::join_path(view.folder().path(), file));
    return file_time(modified_ns) > run.began;
  });
}

// As the next launch would begin with it, with the tasks for checkpoints that no runner has seen.
Campaign present_campaign(RunView& view, TaskSource& source) {
  Diagnostics diagnostics;
  Campaign campaign = source.expand(view.folder().path(), diagnostics);
  diagnostics.throw_if_errors();
  campaign.run_dir = view.folder().path();
  const ForEachRecord records = [&](const VisitRecord& visit) {
    view.for_each(RunView::Detail::kProgress, visit);
  };
  FollowedCheckpoints followed(campaign, source);
  Searches(campaign, source).restore(records);
  grow_and_match(campaign, followed, view.checkpoints(), true, records);
  std::map<TaskId, Staleness::Cause> causes;
  records([&](const TaskRecord& task) { causes[task.id] = task.staleness.cause; });
  for (Task& task : campaign.tasks) task.outdated_by = causes[task.id];
  return campaign;
}

std::vector<TaskId> ids_of(const Campaign& campaign, const std::vector<TaskIndex>& indices) {
  std::vector<TaskId> ids;
  ids.reserve(indices.size());
  for (const TaskIndex index : indices) ids.push_back(campaign.tasks[index].id);
  return ids;
}

}  // namespace

TaskGraph::TaskGraph(RunView& view, TaskSource* source) {
  add_stored(view);
  const TaskIds described = source != nullptr ? add_campaign(view, *source) : TaskIds();
  // What has been launched goes by the file as it was then.
  const bool is_edited = is_edited_since_launch(view);
  TaskIds unknown;
  for (const auto& [id, task] : tasks_) {
    const bool is_launched =
        task.is_unfinished && (view.runner() || is_active(task.progress.state));
    if (!described.contains(id) || (is_edited && is_launched)) unknown.insert(id);
  }
  add_earlier_steps(view.run().steps, unknown);
}

TaskIds TaskGraph::reach(const TaskIds& ids, const Edges& to_groups, const Edges& to_tasks) {
  static const std::vector<uint32_t> none;
  const auto next = [](const Edges& edges, uint32_t from) -> const std::vector<uint32_t>& {
    const auto found = edges.find(from);
    return found != edges.end() ? found->second : none;
  };
  TaskIds reached = ids;
  std::set<Group> passed;
  for (std::vector<TaskId> waiting(ids.begin(), ids.end()); !waiting.empty();) {
    const TaskId task = waiting.back();
    waiting.pop_back();
    for (const Group group : next(to_groups, task)) {
      if (!passed.insert(group).second) continue;
      for (const TaskId other : next(to_tasks, group)) {
        if (reached.insert(other).second) waiting.push_back(other);
      }
    }
  }
  return reached;
}

TaskGraph::Group TaskGraph::add_group(const std::vector<TaskId>& members) {
  const auto group = static_cast<Group>(members_.size());
  members_[group] = members;
  for (const TaskId member : members) memberships_[member].push_back(group);
  return group;
}

void TaskGraph::add_need(TaskId task, Group group) {
  needs_[task].push_back(group);
  needers_[group].push_back(task);
}

// A stored command has what its task really took, whatever the file says by now.
void TaskGraph::add_stored(RunView& view) {
  const std::set<std::string> steps(view.run().steps.begin(), view.run().steps.end());
  std::map<TaskId, std::vector<NamedOutput>> outputs;
  view.for_each(RunView::Detail::kCommand, [&](const TaskRecord& task) {
    const bool is_unfinished = !view.is_over(task) || will_run(task.progress);
    tasks_[task.id] = {task.step, task.folder, task.progress, task.removed, is_unfinished};
    if (is_unfinished && (!task.removed || is_active(task.progress.state))) wanted_.insert(task.id);
    if (task.command) outputs[task.id] = outputs_named_by(*task.command, steps, "").all;
  });
  for (const auto& [id, named] : outputs) {
    for (const auto& [folder, path] : named) {
      const auto maker = tasks_.find(folder.task);
      if (maker == tasks_.end() || folder.path == tasks_[id].folder) continue;
      if (folder.sort == OutputFolder::Sort::kKept || maker->second.folder == folder.path)
        named_[id].push_back(folder.task);
      if (wanted_.contains(id))
        needed_paths_.insert(os::join_path(view.folder().path(), folder.path));
    }
    if (named_.contains(id)) add_need(id, add_group(named_[id]));
  }
}

TaskIds TaskGraph::add_campaign(RunView& view, TaskSource& source) {
  const Campaign campaign = present_campaign(view, source);
  const MetricLookup metric = stored_metrics(campaign, [&](TaskId id) { return view.task(id); });
  std::vector<Group> groups;
  groups.reserve(campaign.gates.size());
  for (const Gate& gate : campaign.gates)
    groups.push_back(add_group(ids_of(campaign, gate.members)));

  TaskIds described;
  Diagnostics diagnostics;
  for (const Task& task : campaign.tasks) {
    described.insert(task.id);
    if (will_run(task.progress)) wanted_.insert(task.id);
    if (task.checkpoint && tasks_.contains(task.id))
      tasks_[task.id].writer = campaign.tasks[campaign.checkpoints[*task.checkpoint].writer].id;
    for (std::string& input : source.preview(campaign, task, diagnostics).inputs)
      inputs_.insert(std::move(input));
    diagnostics.throw_if_errors();

    std::map<GateIndex, std::vector<TaskIndex>> winners;
    try {
      if (campaign.step_of(task).pick && task.progress.has_result()) {
        picked_.insert(named_[task.id].begin(), named_[task.id].end());
        winners = source.picked_tasks(campaign, task,
                                      Launch::typical(campaign.kind_of(task).request, metric));
      }
    } catch (const Error&) {
      winners.clear();  // Nothing would be picked now, so the task may have come from any.
    }
    for (const GateIndex gate : task.gates)
      winners.contains(gate) ? add_pick(campaign, task.id, winners[gate])
                             : add_need(task.id, groups[gate]);
  }
  add_needs_to_come(campaign, std::ranges::any_of(view.studies(), &search::Study::draws_more));
  return described;
}

void TaskGraph::add_pick(const Campaign& campaign, TaskId picker,
                         const std::vector<TaskIndex>& winners) {
  add_need(picker, add_group(ids_of(campaign, winners)));
  for (const TaskIndex index : winners) {
    const Task& winner = campaign.tasks[index];
    picked_.insert(winner.id);
    if (!winner.checkpoint) continue;
    const Checkpoint& checkpoint = campaign.checkpoints[*winner.checkpoint];
    const TaskId writer = campaign.tasks[checkpoint.writer].id;
    picked_.insert(writer);
    picked_files_[writer].insert(campaign.file_of(checkpoint));
  }
}

// Followers and trials get tasks as the run goes on, and those need the steps that came before.
void TaskGraph::add_needs_to_come(const Campaign& campaign, bool is_searching) {
  std::set<StepIndex> unfinished;
  for (const Task& task : campaign.tasks) {
    if (will_run(task.progress)) unfinished.insert(campaign.kind_of(task).step);
  }
  std::set<StepIndex> needed;
  for (StepIndex index = 0; index < campaign.steps.size(); ++index) {
    const Step& step = campaign.steps[index];
    const bool grows = (step.follows && unfinished.contains(step.follows->step)) ||
                       (is_searching && step.searched != Searched::kNo);
    if (!grows) continue;
    unfinished.insert(index);
    for (const auto& [other, until] : step.needs) {
      const Step& need = campaign.steps[other];
      if (until != Until::kNothing && !need.follows && need.searched == Searched::kNo)
        needed.insert(other);
    }
  }
  for (const Task& task : campaign.tasks) {
    if (needed.contains(campaign.kind_of(task).step)) wanted_.insert(task.id);
  }
}

void TaskGraph::add_earlier_steps(const std::vector<std::string>& steps, const TaskIds& ids) {
  std::map<std::string, std::vector<TaskId>> by_step;
  for (const auto& [id, task] : tasks_) {
    if (!task.is_removed) by_step[task.step].push_back(id);
  }
  std::vector<Group> groups;
  groups.reserve(steps.size());
  for (const std::string& step : steps) groups.push_back(add_group(by_step[step]));
  for (const TaskId id : ids) {
    for (size_t step = 0; step < steps.size() && steps[step] != tasks_[id].step; ++step)
      add_need(id, groups[step]);
  }
}

}  // namespace muster

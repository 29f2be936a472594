#include "engine/plan/cleaned_needs.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/strings.h"
#include "engine/plan/named_outputs.h"
#include "os/file.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "probe/checkpoint_files.h"
#include "store/cleaned.h"
#include "text/shell.h"

namespace muster {
namespace {

// What a task lacks: by the id of each task that made it, the names of the files.
using Lacks = std::map<TaskId, std::vector<std::string>>;

std::string as_id_list(const std::set<TaskId>& ids) {
  std::vector<std::string> ranges;
  for (const TaskId id : ids) {
    if (!ids.contains(id - 1)) {
      ranges.push_back(std::to_string(id));
    } else if (!ids.contains(id + 1)) {
      ranges.back() += fmt::format("-{}", id);
    }
  }
  return join(ranges, ",");
}

class CleanedNeeds {
 public:
  CleanedNeeds(const Campaign& campaign, TaskSource& source, const MetricLookup& metric)
      : campaign_(campaign), source_(source), metric_(metric) {
    for (const Step& step : campaign.steps) steps_.insert(step.name);
  }

  Lacks lacks_of(const Task& task) {
    const NamedOutputs named = outputs_named_by(command_of(task), steps_, campaign_.run_dir);
    Lacks lacks = named.may_reach_any ? cleaned_among_needs(task) : Lacks();
    for (const auto& [folder, path] : named.all) {
      if (folder.path == task.folder) continue;
      const auto& cleaning = cleaning_of(folder.path);
      if (!cleaning || !has_lost(folder, path, *cleaning) || is_made_anew(folder.task)) continue;
      if (folder.sort == OutputFolder::Sort::kKept && can_copy_again(task)) continue;
      std::vector<std::string>& names = lacks[folder.task];
      if (path.empty()) names.assign(cleaning->names.begin(), cleaning->names.end());
      if (!path.empty() && std::ranges::count(names, path) == 0) names.push_back(path);
    }
    return lacks;
  }

  // Whatever the task's command names.
  Lacks cleaned_among_needs(const Task& task) {
    std::map<GateIndex, std::vector<TaskIndex>> picked;
    try {
      if (are_needs_settled(task)) picked = source_.picked_tasks(campaign_, task, launch_of(task));
    } catch (const Error&) {
      return {};  // The task will say why it cannot run.
    }
    Lacks lacks;
    for (const GateIndex gate : task.gates) {
      if (!picked.contains(gate) && !cleaned_members_.contains(gate))
        cleaned_members_[gate] = cleaned_among(campaign_.gates[gate].members);
      lacks.merge(picked.contains(gate) ? cleaned_among(picked[gate])
                                        : Lacks(cleaned_members_[gate]));
    }
    return lacks;
  }

  // The cleaned tasks of which a follower has never seen a checkpoint.
  Lacks unfollowed_by(StepIndex follower, StepIndex followed) {
    std::set<TaskIndex> seen;
    for (const Checkpoint& checkpoint : campaign_.checkpoints) {
      if (checkpoint.follower == follower && checkpoint.fate == CheckpointRecord::Fate::kTaken)
        seen.insert(checkpoint.writer);
    }
    std::vector<TaskIndex> writers;
    for (TaskIndex index = 0; index < campaign_.tasks.size(); ++index) {
      if (campaign_.kind_of(campaign_.tasks[index]).step == followed && !seen.contains(index))
        writers.push_back(index);
    }
    return cleaned_among(writers);
  }

  // "the outputs of task 3 (train lr=0.1), which 'muster clean' has removed (model.pt)"
  std::string describe(const Lacks& lacks) {
    const auto& [id, names] = *lacks.begin();
    const Task* maker = task_with(id);
    return fmt::format("the outputs of task {}{}{}, which 'muster clean' has removed{}", id,
                       maker != nullptr ? fmt::format(" ({})", campaign_.label_of(*maker)) : "",
                       lacks.size() > 1 ? " and " + count_of(std::ssize(lacks) - 1, "other") : "",
                       names.empty() ? "" : fmt::format(" ({})", some_of(names)));
  }

  // Takes in the tasks whose outputs those tasks lack in turn.
  std::string remedy(const Lacks& lacks) {
    std::set<TaskId> ids;
    for (Lacks waiting = lacks; !waiting.empty();) {
      const TaskId id = waiting.extract(waiting.begin()).key();
      const Task* maker = task_with(id);
      if (ids.insert(id).second && maker != nullptr) waiting.merge(lacks_of(*maker));
    }
    return fmt::format("'muster run {} {} --redo all' makes them again",
                       shell_quote(os::short_path(campaign_.run_dir)), as_id_list(ids));
  }

 private:
  Launch launch_of(const Task& task) const {
    return Launch::typical(campaign_.kind_of(task).request, metric_);
  }

  Lacks cleaned_among(const std::vector<TaskIndex>& indices) {
    Lacks lacks;
    for (const TaskIndex index : indices) {
      const Task& task = campaign_.tasks[index];
      if (const auto& cleaning = cleaning_of(task.folder); cleaning && !task.progress.redo)
        lacks[task.id].assign(cleaning->names.begin(), cleaning->names.end());
    }
    return lacks;
  }

  bool are_needs_settled(const Task& task) {
    return std::ranges::all_of(task.gates, [&](GateIndex index) {
      const Gate& gate = campaign_.gates[index];
      const auto [place, is_new] = settled_.try_emplace(index);
      if (is_new) {
        place->second = gate.until == Until::kNothing || gate.until == Until::kStarted ||
                        std::ranges::all_of(gate.members, [&](TaskIndex member) {
                          return has_ended(campaign_.tasks[member].progress.state);
                        });
      }
      return place->second;
    });
  }

  // Only the real command has what a pick chooses.
  Command command_of(const Task& task) {
    Diagnostics none;  // The plan has reported all mistakes.
    try {
      if (!task.gates.empty() && are_needs_settled(task))
        return source_.resolve(campaign_, task, launch_of(task));
    } catch (const Error&) {
      return {};  // The task will say why it cannot run.
    }
    return source_.preview(campaign_, task, none);
  }

  const std::optional<Cleaning>& cleaning_of(const std::string& folder) {
    const auto [place, is_new] = cleanings_.try_emplace(folder);
    if (is_new) {
      os::refresh_folder(os::join_path(campaign_.run_dir, folder));
      place->second = read_cleaning(os::join_path(campaign_.run_dir, folder));
    }
    return place->second;
  }

  const Task* task_with(TaskId id) {
    // Mostly the ids count up in the campaign's order, which spares each start an index of all.
    if (id - 1 < campaign_.tasks.size() && campaign_.tasks[id - 1].id == id)
      return &campaign_.tasks[id - 1];
    if (by_id_.empty()) {
      for (const Task& task : campaign_.tasks) by_id_[task.id] = &task;
    }
    return by_id_[id];
  }

  bool is_made_anew(TaskId id) { return task_with(id) != nullptr && task_with(id)->progress.redo; }

  // A folder that is still there may hold only its logs.
  bool has_lost(const OutputFolder& folder, const std::string& path,
                const Cleaning& cleaning) const {
    const std::string whole = fmt::format("{}/{}/{}", campaign_.run_dir, folder.path, path);
    if (path.empty() || path == ".") return true;
    if (os::is_regular(whole)) return false;
    const bool is_pattern = path.find_first_of("*?[{$\\") != kNowhere;
    return !os::exists(whole) || is_pattern || cleaning.lacks_names ||
           cleaning.names.contains(path.substr(0, path.find('/')));
  }

  bool can_copy_again(const Task& task) const {
    if (!task.checkpoint) return false;
    const Checkpoint& checkpoint = campaign_.checkpoints[*task.checkpoint];
    return is_intact(campaign_.origin_of(checkpoint), checkpoint.stamp);
  }

  const Campaign& campaign_;
  TaskSource& source_;
  const MetricLookup& metric_;
  std::set<std::string> steps_;
  std::unordered_map<GateIndex, bool> settled_;
  std::unordered_map<GateIndex, Lacks> cleaned_members_;
  std::unordered_map<std::string, std::optional<Cleaning>> cleanings_;
  std::unordered_map<TaskId, const Task*> by_id_;
};

// The tasks of one step that lack outputs.
struct LackingTasks {
  int64_t count = 0;
  Lacks lacks;
  bool loses_result = false;
};

}  // namespace

void check_cleaned_needs(const Campaign& campaign, TaskSource& source, const MetricLookup& metric,
                         const LaunchOptions& options, Diagnostics& diagnostics) {
  if (options.allows_cleaned || !os::exists_by_now(os::join_path(campaign.run_dir, kCleanedFlag)))
    return;
  CleanedNeeds needs(campaign, source, metric);
  std::map<StepIndex, LackingTasks> lacking;
  std::map<StepIndex, Lacks> unnamed;
  for (const Task& task : campaign.tasks) {
    if (task.part != Part::kSelected || task.progress.state != State::kPending ||
        options.allows_cleaned_for(task.id))
      continue;
    const StepIndex step = campaign.kind_of(task).step;
    if (Lacks lacks = needs.lacks_of(task); !lacks.empty()) {
      ++lacking[step].count;
      lacking[step].lacks.merge(lacks);
      lacking[step].loses_result |= task.progress.redo;
    } else if (unnamed[step].empty() && !campaign.steps[step].pick) {
      unnamed[step] = needs.cleaned_among_needs(task);
    }
  }
  for (const auto& [index, tasks] : lacking) {
    const Step& step = campaign.steps[index];
    const std::string message = fmt::format(
        "{} of step '{}' cannot {} without {}", count_of(tasks.count, "task"), step.name,
        tasks.loses_result ? "be redone" : "start", needs.describe(tasks.lacks));
    (tasks.loses_result ? diagnostics.error(step.span, "{}", message)
                        : diagnostics.warning(step.span, "{}", message))
        .hint(needs.remedy(tasks.lacks) + "; '--allow-cleaned' goes on without them");
  }
  for (const auto& [index, lacks] : unnamed) {
    if (lacks.empty() || lacking.contains(index)) continue;
    const Step& step = campaign.steps[index];
    diagnostics
        .warning(step.span, "step '{}' runs without {}, since its command does not name them",
                 step.name, needs.describe(lacks))
        .hint("if it reads them all the same, " + needs.remedy(lacks));
  }
  for (StepIndex index = 0; index < campaign.steps.size(); ++index) {
    const Step& step = campaign.steps[index];
    const Lacks lacks = step.follows ? needs.unfollowed_by(index, step.follows->step) : Lacks();
    if (lacks.empty()) continue;
    diagnostics
        .warning(step.span, "step '{}' gets no tasks for {}", step.name, needs.describe(lacks))
        .hint(needs.remedy(lacks));
  }
}

std::optional<std::string> lack_of_cleaned_outputs(const Campaign& campaign, TaskSource& source,
                                                   const MetricLookup& metric, const Task& task) {
  const std::string flag = os::join_path(campaign.run_dir, kCleanedFlag);
  if (!(task.gates.empty() ? os::exists(flag) : os::exists_by_now(flag))) return std::nullopt;
  CleanedNeeds needs(campaign, source, metric);
  const Lacks lacks = needs.lacks_of(task);
  if (lacks.empty()) return std::nullopt;
  return fmt::format("it needs {}; {}", needs.describe(lacks), needs.remedy(lacks));
}

}  // namespace muster

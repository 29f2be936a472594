#include "formats/jube/run/children.h"

#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/secret_values.h"
#include "formats/jube/run/task_values.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::jube {
namespace {

constexpr std::string_view kIdParam = "jube_wp_id";

Params params_of(const Workpackage& workpackage, int restarts) {
  using Role = Param::Role;
  const SecretValues secrets(workpackage.bindings);
  Params params;
  for (const Binding& binding : workpackage.bindings) {
    if (binding.name() == kIdParam) continue;
    params.add({.name = binding.name(),
                .text = secrets.shown_value(binding),
                .role = binding.is_swept ? Role::kVaried : Role::kDerived});
  }
  params.add({.name = kIdParam, .text = std::to_string(workpackage.id), .role = Role::kFixed});
  params.add({.name = "jube_wp_iteration",
              .text = std::to_string(workpackage.iteration),
              .role = Role::kDerived});
  if (restarts > 0)
    params.add(
        {.name = "jube_wp_restarts", .text = std::to_string(restarts), .role = Role::kFixed});
  return params;
}

// A starter that was killed has left no marker.
void ensure_error_marker(const std::string& dir) {
  if (standing_of(dir) == Standing::kBegun) mark_error(dir, "'muster status' gives the reason");
}

}  // namespace

WorkpackageId workpackage_of(const Task& task) {
  return static_cast<WorkpackageId>(
      parse_integer(task.params.find(kIdParam).value_or(Param()).text).value_or(0));
}

WorkpackageTasks::WorkpackageTasks(const Run& run, bool follows_procs, Campaign& campaign)
    : run_(run) {
  const Benchmark& benchmark = run.benchmark();
  for (size_t index = 0; index < benchmark.steps.size(); ++index) {
    const StepDefinition& step = benchmark.steps[index];
    const bool is_limited = follows_procs && most_procs(benchmark) > 1;
    campaign.steps.push_back({.name = step.name,
                              .max_parallel = is_limited ? std::optional(step.procs) : std::nullopt,
                              .gpu_wish = GpuWish::kInherited,
                              .span = step.span});
    kinds_.push_back(campaign.intern({.step = static_cast<StepIndex>(index),
                                      .request = {.exclusive = is_limited && step.procs == 1},
                                      .metrics = metrics_of(benchmark, index)}));
  }
  for (const WorkpackageId id : run.graph().all()) add(campaign, id);
}

// A workpackage's parents are done. The gates are for `--redo`, and show what came from what.
void WorkpackageTasks::add(Campaign& campaign, WorkpackageId id) {
  const Workpackage& workpackage = run_.graph()[id];
  Task task{.kind = kinds_[workpackage.step],
            .params = params_of(workpackage, run_.graph().restarts_of(id)),
            .folder = workpackage.folder};
  for (const WorkpackageId parent : workpackage.parents) {
    const auto [gate, is_new] = gates_.try_emplace(parent, campaign.gates.size());
    if (is_new) {
      campaign.gates.push_back(
          {.step = static_cast<StepIndex>(run_.graph()[parent].step), .members = {tasks_[parent]}});
    }
    task.gates.push_back(gate->second);
  }
  tasks_.resize(id + 1);
  tasks_[id] = campaign.tasks.size();
  campaign.tasks.push_back(std::move(task));
}

void Children::begin() {
  run_.save();
  const Ids ids = run_.graph().all();
  for (const WorkpackageId id : ids) catch_up(campaign_.tasks[tasks_.task_of(id)], id);
  for (const WorkpackageId id : ids) {
    if (campaign_.tasks[tasks_.task_of(id)].progress.state == State::kDone) make_children(id);
  }
  holds_.review();
}

void Children::catch_up(const Task& task, WorkpackageId id) {
  const Progress& progress = task.progress;
  const std::string dir = run_.dir_of(id);
  const std::vector<MetricSpec>& metrics = campaign_.kind_of(task).metrics;
  if (progress.state == State::kDone && !metrics.empty() &&
      !os::exists(os::join_path(dir, metrics.front().file)) && os::exists(dir)) {
    write_task_values(run_.context(), run_.graph()[id]);
  }
  if (progress.state == State::kFailed) ensure_error_marker(dir);
  if (has_ended(progress.state) || task.part != Part::kSelected) return;
  if (progress.state == State::kPending && progress.attempts > 0 && errors_.retries &&
      error_in(dir)) {
    prepare_retry(dir);
  }
  holds_.add(id, progress.attempts > 0);
  if (progress.state == State::kPending && progress.attempts > 0) holds_.paused(id, true);
}

void Children::settled(TaskIndex task) {
  const WorkpackageId id = workpackage_of(campaign_.tasks[task]);
  const State state = campaign_.tasks[task].progress.state;
  if (campaign_.tasks[task].part == Part::kRemoved) return;
  if (has_ended(state)) {
    holds_.remove(id);
  } else if (state == State::kPending) {
    holds_.paused(id, false);
  }
  if (state == State::kDone) make_children(id);
  if (state == State::kFailed) {
    has_met_error_ = true;
    ensure_error_marker(run_.dir_of(id));
  }
  holds_.review();
}

// Other work goes on after a mistake, and the next launch tries again.
void Children::make_children(WorkpackageId parent) {
  if (!run_.graph().owes_children(parent)) return;
  Ids children;
  try {
    children = run_.make_children(parent, problems_);
  } catch (const InputError& error) {
    problems_.add_all(error.diagnostics());
    has_met_error_ = true;
  }
  run_.save();
  for (const WorkpackageId child : children) {
    tasks_.add(campaign_, child);
    holds_.add(child, false);
  }
}

std::optional<std::string> Children::hold(TaskIndex task) {
  if (errors_.stops && has_met_error_) return "another workpackage has failed";
  return holds_.hold(workpackage_of(campaign_.tasks[task]));
}

std::vector<TaskIndex> Children::take_released() {
  holds_.review();
  std::vector<TaskIndex> tasks;
  for (const WorkpackageId id : holds_.take_released()) tasks.push_back(tasks_.task_of(id));
  return tasks;
}

int most_procs(const Benchmark& benchmark) {
  int most = 1;
  for (const StepDefinition& step : benchmark.steps) most = std::max(most, step.procs);
  return most;
}

}  // namespace muster::jube

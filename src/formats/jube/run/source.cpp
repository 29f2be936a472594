#include "formats/jube/run/source.h"

#include "base/secrets.h"
#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/secret_values.h"
#include "formats/jube/run/task_values.h"
#include "formats/jube/run/worker.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::jube {
namespace {

constexpr std::string_view kIdParam = "jube_wp_id";
constexpr size_t kLongestPreview = 32 << 10;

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

// For people. The worker runs each `do` by itself.
std::string script_of(const StepDefinition& step, const Scope& scope, const SecretValues& secrets) {
  const auto steady = [&](std::string_view name) {
    return name == "jube_wp_status" ? std::nullopt : scope(name);
  };
  std::vector<std::string> lines;
  for (const Operation& operation : step.operations) {
    if (!operation.active.empty())
      lines.push_back("# if " + replace_all(fill_in(operation.active, steady), "\n", " "));
    if (!operation.command.empty()) lines.push_back(fill_in(operation.command, steady));
    if (!operation.done_file.empty())
      lines.push_back("# wait for " + fill_in(operation.done_file, steady));
  }
  return secrets.hide_in(join(lines, "\n")).substr(0, kLongestPreview);
}

// A worker that was killed has left none.
void ensure_error_marker(const std::string& dir) {
  if (standing_of(dir) == Standing::kBegun) mark_error(dir, "'muster status' gives the reason");
}

bool blames_shell_parameter(const Benchmark& benchmark, const SourceSpan& span) {
  return std::ranges::any_of(benchmark.parameter_sets, [&](const ParameterSet& set) {
    return std::ranges::any_of(set.parameters, [&](const Parameter& parameter) {
      return parameter.mode == Mode::kShell && parameter.span.file == span.file &&
             parameter.span.offset == span.offset;
    });
  });
}

void add_all(Diagnostics& to, const Diagnostics& from, bool as_warnings = false) {
  for (const Diagnostic& found : from.all()) {
    const bool is_error = found.severity == Diagnostic::Severity::kError && !as_warnings;
    (is_error ? to.error(found.span, "{}", found.message)
              : to.warning(found.span, "{}", found.message))
        .hint(found.advice);
  }
}

WorkpackageId id_in_params(const Task& task) {
  return static_cast<WorkpackageId>(
      parse_integer(task.params.find(kIdParam).value_or(Param()).text).value_or(0));
}

}  // namespace

Source::Source(Configuration configuration, SourceOptions options)
    : configuration_(std::move(configuration)),
      options_(options),
      name_(configuration_.benchmark.get("name")) {}

Source::Source(std::unique_ptr<Run> run, SourceOptions options)
    : Source(run->configuration(), options) {
  run_ = std::move(run);
}

Diagnostics Source::take_problems() {
  run_->graph().warn_of_empty_steps(problems_);
  return std::exchange(problems_, {});
}

std::optional<WorkpackageId> Source::workpackage_of(TaskIndex task) const {
  return task < workpackages_.size() ? workpackages_[task] : std::nullopt;
}

// Several benchmarks may share an outpath, and other tags make another benchmark of one file.
std::optional<std::string> Source::own_run_folder(bool is_new) const {
  const std::string outpath = outpath_of(configuration_);
  const std::vector<int64_t> ids = is_new ? std::vector<int64_t>() : run_ids_in(outpath);
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
    const std::string dir = run_dir_in(outpath, *id);
    if (!is_written_by_muster(dir)) continue;
    const Configuration earlier = load_configuration(dir);
    if (earlier.benchmark.get("name") == name_ &&
        (options_.takes_any_tags || earlier.tags == configuration_.tags))
      return dir;
  }
  return next_run_dir_in(outpath);
}

void Source::open_run(Diagnostics& diagnostics) {
  if (!holds_run(run_dir_)) {
    run_ = Run::begin(configuration_, run_dir_, diagnostics);
    return;
  }
  if (!is_written_by_muster(run_dir_)) {
    throw UsageError(fmt::format("JUBE wrote the run in {}, and Muster only reads such runs",
                                 os::short_path(run_dir_)));
  }
  run_ = Run::open(run_dir_);
  if (runs_alike(run_->configuration(), configuration_)) return run_->take_analysis(configuration_);
  diagnostics
      .warning({},
               "the definition has changed since the run in {} began, and that goes on as it was "
               "defined then",
               os::short_path(run_dir_))
      .hint("--new starts a run of the definition as it is now");
}

Campaign Source::expand(Diagnostics& diagnostics) {
  if (!run_) open_run(diagnostics);
  if (options_.is_dry_run) {
    try {
      run_->scratch_graph().make_all_children(diagnostics);
    } catch (const InputError& error) {
      // A shell parameter may well read what a parent is to write.
      if (!blames_shell_parameter(run_->benchmark(), error.diagnostics().all().front().span)) throw;
      add_all(diagnostics, error.diagnostics(), true);
    }
    run_->graph().warn_of_empty_steps(diagnostics);
  }

  Campaign campaign;
  campaign.name = name_;
  campaign.home = home();
  const Benchmark& benchmark = run_->benchmark();
  for (size_t index = 0; index < benchmark.steps.size(); ++index) {
    const StepDefinition& step = benchmark.steps[index];
    const bool is_limited = options_.follows_procs && most_procs(benchmark) > 1;
    campaign.steps.push_back({.name = step.name,
                              .max_parallel = is_limited ? std::optional(step.procs) : std::nullopt,
                              .span = step.span});
    kinds_.push_back(campaign.intern({.step = static_cast<StepIndex>(index),
                                      .request = {.exclusive = is_limited && step.procs == 1},
                                      .metrics = metrics_of(benchmark, index)}));
  }
  for (const WorkpackageId id : run_->graph().all()) add_task(campaign, id);
  return campaign;
}

// A workpackage's parents are done. The gates are for `--redo`, and show what came from what.
void Source::add_task(Campaign& campaign, WorkpackageId id) {
  const Workpackage& workpackage = run_->graph()[id];
  Task task{.kind = kinds_[workpackage.step],
            .params = params_of(workpackage, run_->graph().restarts_of(id)),
            .folder = workpackage.folder};
  for (const WorkpackageId parent : workpackage.parents) {
    const auto [gate, is_new] = gates_.try_emplace(parent, campaign.gates.size());
    if (is_new) {
      campaign.gates.push_back({.step = static_cast<StepIndex>(run_->graph()[parent].step),
                                .members = {tasks_[parent]}});
    }
    task.gates.push_back(gate->second);
  }
  tasks_.resize(id + 1);
  tasks_[id] = campaign.tasks.size();
  workpackages_.resize(campaign.tasks.size());
  workpackages_.emplace_back(id);
  campaign.tasks.push_back(std::move(task));
}

Command Source::preview(const Campaign&, const Task& task, Diagnostics&) {
  return command_of(task);
}
Command Source::resolve(const Campaign&, const Task& task, const Launch&) {
  for (const Binding& binding : run_->graph()[id_in_params(task)].bindings)
    require_secrets(binding.text);
  return command_of(task);
}

Command Source::command_of(const Task& task) const {
  const WorkpackageId id = id_in_params(task);
  const Context& context = run_->context();
  const Workpackage& workpackage = run_->graph()[id];
  const SecretValues secrets(workpackage.bindings);
  Command command{
      .argv = {"sh", "-c",
               script_of(context.benchmark.steps[workpackage.step], Scope(context, workpackage),
                         secrets)},
      // The worker makes a folder of the user's own.
      .cwd = workpackage.other_work_dir.empty() ? work_dir_of(context, workpackage) : context.home,
      .starter = words_for_worker(*run_, id),
      .starter_makes_logs = true};
  command.starter.emplace(command.starter.begin(), kWorkerCommand);
  for (const Binding& binding : workpackage.bindings) {
    // The worker sets them all for its commands, and must itself be loaded as Muster is. What is
    // given here is recorded.
    if (binding.parameter->is_exported && !binding.name().starts_with("LD_") &&
        secrets.shown_value(binding) == binding.value()) {
      command.env.emplace_back(binding.name(), binding.value());
    }
  }
  return command;
}

void Source::began(Campaign& campaign) {
  run_->save();
  holds_ = std::make_unique<Holds>(*run_);
  const Ids ids = run_->graph().all();
  for (const WorkpackageId id : ids) catch_up(campaign, campaign.tasks[tasks_[id]], id);
  for (const WorkpackageId id : ids) {
    if (campaign.tasks[tasks_[id]].progress.state == State::kDone) make_children(campaign, id);
  }
  holds_->review();
}

void Source::catch_up(const Campaign& campaign, const Task& task, WorkpackageId id) {
  const Progress& progress = task.progress;
  const std::string dir = run_->dir_of(id);
  const std::vector<MetricSpec>& metrics = campaign.kind_of(task).metrics;
  if (progress.state == State::kDone && !metrics.empty() &&
      !os::exists(os::join_path(dir, metrics.front().file)) && os::exists(dir)) {
    write_task_values(run_->context(), run_->graph()[id]);
  }
  if (progress.state == State::kFailed) ensure_error_marker(dir);
  if (has_ended(progress.state) || task.part != Part::kSelected) return;
  if (progress.state == State::kPending && progress.attempts > 0 && options_.retries_errors &&
      error_in(dir)) {
    prepare_retry(dir);
  }
  holds_->add(id, progress.attempts > 0);
  if (progress.state == State::kPending && progress.attempts > 0) holds_->paused(id, true);
}

void Source::ended(Campaign& campaign, TaskIndex task) {
  const auto id = workpackage_of(task);
  const State state = campaign.tasks[task].progress.state;
  if (!id) return;
  if (has_ended(state)) {
    holds_->remove(*id);
  } else if (state == State::kPending) {
    holds_->paused(*id, false);
  }
  if (state == State::kDone) make_children(campaign, *id);
  if (state == State::kFailed) {
    has_met_error_ = true;
    ensure_error_marker(run_->dir_of(*id));
  }
  holds_->review();
}

// Other work goes on after a mistake, and the next launch tries again.
void Source::make_children(Campaign& campaign, WorkpackageId parent) {
  if (!run_->graph().owes_children(parent)) return;
  Ids children;
  try {
    children = run_->make_children(parent, problems_);
  } catch (const InputError& error) {
    add_all(problems_, error.diagnostics());
    has_met_error_ = true;
  }
  run_->save();
  for (const WorkpackageId child : children) {
    add_task(campaign, child);
    holds_->add(child, false);
  }
}

std::optional<std::string> Source::hold(const Campaign&, TaskIndex task) {
  if (options_.stops_at_error && has_met_error_) return "another workpackage has failed";
  return holds_->hold(workpackage_of(task).value_or(0));
}

std::vector<TaskIndex> Source::released(const Campaign&) {
  holds_->review();
  std::vector<TaskIndex> tasks;
  for (const WorkpackageId id : holds_->take_released()) tasks.push_back(tasks_[id]);
  return tasks;
}

int most_procs(const Benchmark& benchmark) {
  int most = 1;
  for (const StepDefinition& step : benchmark.steps) most = std::max(most, step.procs);
  return most;
}

}  // namespace muster::jube

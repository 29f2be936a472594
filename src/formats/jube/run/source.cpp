#include "formats/jube/run/source.h"

#include "base/secrets.h"
#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/secret_values.h"
#include "formats/jube/run/worker.h"
#include "os/events.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::jube {
namespace {

constexpr size_t kLongestPreview = 32 << 10;

// The script is only shown to people. The starter runs each `do` by itself.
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

bool blames_shell_parameter(const Benchmark& benchmark, const SourceSpan& span) {
  return std::ranges::any_of(benchmark.parameter_sets, [&](const ParameterSet& set) {
    return std::ranges::any_of(set.parameters, [&](const Parameter& parameter) {
      return parameter.mode == Mode::kShell && parameter.span.file == span.file &&
             parameter.span.offset == span.offset;
    });
  });
}

// Another command may be making the run at this moment, and it has yet to say of which benchmark.
void await_new_run(const std::string& dir) {
  constexpr Duration kPatience = std::chrono::seconds(10);
  const Duration age = os::wall_clock() - file_time(os::modified_ns(dir));
  const Instant limit = os::now() + kPatience - std::max(age, Duration());
  while (!holds_run(dir) && os::now() < limit) os::sleep_for(std::chrono::milliseconds(10));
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

// Several benchmarks may share an outpath, and other tags make another benchmark of one file.
std::string Source::own_run_folder(bool is_new) const {
  const std::string outpath = outpath_of(configuration_);
  const std::vector<int64_t> ids = is_new ? std::vector<int64_t>() : run_ids_in(outpath);
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
    std::string dir = run_dir_in(outpath, *id);
    await_new_run(dir);
    if (!is_written_by_muster(dir)) continue;
    const Configuration earlier = load_configuration(dir);
    if (earlier.benchmark.get("name") == name_ &&
        (options_.takes_any_tags || earlier.tags == configuration_.tags))
      return dir;
  }
  return next_run_dir_in(outpath);
}

void Source::open_run(const std::string& run_dir, Diagnostics& diagnostics) {
  if (!holds_run(run_dir)) {
    run_ = Run::begin(configuration_, run_dir, diagnostics);
    return;
  }
  if (!is_written_by_muster(run_dir)) {
    throw UsageError(fmt::format("JUBE wrote the run in {}, and Muster only reads such runs",
                                 os::short_path(run_dir)));
  }
  run_ = Run::open(run_dir);
  if (runs_alike(run_->configuration(), configuration_)) return run_->take_analysis(configuration_);
  diagnostics
      .warning({},
               "the definition has changed since the run in {} began, and that goes on as it was "
               "defined then",
               os::short_path(run_dir))
      .hint("--new starts a run of the definition as it is now");
}

Campaign Source::expand(const std::string& run_dir, Diagnostics& diagnostics) {
  if (!run_) open_run(run_dir, diagnostics);
  if (options_.is_dry_run) {
    try {
      run_->scratch_graph().make_all_children(diagnostics);
    } catch (const InputError& error) {
      // A shell parameter may well read what a parent is to write.
      if (!blames_shell_parameter(run_->benchmark(), error.diagnostics().all().front().span)) throw;
      diagnostics.add_all(error.diagnostics(), Diagnostic::Severity::kWarning);
    }
    run_->graph().warn_of_empty_steps(diagnostics);
  }

  Campaign campaign;
  campaign.name = name_;
  campaign.home = home();
  campaign.own_files = configuration_.files;
  tasks_ = std::make_unique<WorkpackageTasks>(*run_, options_.follows_procs, campaign);
  return campaign;
}

Command Source::preview(const Campaign&, const Task& task, Diagnostics&) {
  return command_of(task);
}
Command Source::resolve(const Campaign&, const Task& task, const Launch&) {
  for (const Binding& binding : run_->graph()[workpackage_of(task)].bindings)
    require_secrets(binding.text);
  return command_of(task);
}

Command Source::command_of(const Task& task) const {
  const WorkpackageId id = workpackage_of(task);
  const Context& context = run_->context();
  const Workpackage& workpackage = run_->graph()[id];
  const SecretValues secrets(workpackage.bindings);
  Command command{
      .argv = {"sh", "-c",
               script_of(context.benchmark.steps[workpackage.step], Scope(context, workpackage),
                         secrets)},
      // The starter makes a folder of the user's own.
      .cwd = workpackage.other_work_dir.empty() ? work_dir_of(context, workpackage) : context.home,
      .starter = words_for_worker(*run_, id),
      .starter_makes_logs = true};
  command.starter.emplace(command.starter.begin(), kWorkerCommand);
  for (const Binding& binding : workpackage.bindings) {
    // The starter sets all variables for its commands, and must itself be loaded as Muster is. What
    // is given here is recorded.
    if (binding.parameter->is_exported && !binding.name().starts_with("LD_") &&
        secrets.shown_value(binding) == binding.value()) {
      command.env.emplace_back(binding.name(), binding.value());
    }
  }
  return command;
}

std::unique_ptr<Generator> Source::make_generator(Campaign& campaign) {
  return std::make_unique<Children>(campaign, *run_, *tasks_, options_.errors, problems_);
}

}  // namespace muster::jube

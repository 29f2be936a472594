#include "cli/jube/metrics.h"

#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/task_values.h"
#include "os/path.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli {
namespace {

RunView::StepMetrics step_metrics_of(const jube::Configuration& configuration) {
  const jube::Benchmark benchmark = jube::benchmark_of(configuration);
  RunView::StepMetrics metrics;
  for (size_t step = 0; step < benchmark.steps.size(); ++step)
    metrics[benchmark.steps[step].name] = jube::metrics_of(benchmark, step);
  return metrics;
}

// The benchmark of the run, as `file` has it now.
jube::Configuration configure_again(const std::string& file, const RunRecord& run,
                                    const jube::Configuration& stored) {
  constexpr std::string_view kFlag = "--include-path=";
  jube::Choices choices{.tags = stored.tags, .only_benchmarks = {run.name}};
  for (const std::string& option : run.format_options) {
    if (option.starts_with(kFlag)) choices.include_path.push_back(option.substr(kFlag.size()));
  }
  Diagnostics told_by_run;
  return jube::configure(file, choices, told_by_run).front();
}

// Reads the workpackages only once a task's values are asked for.
class PatternRereader {
 public:
  PatternRereader(std::string run_dir, jube::Configuration configuration)
      : run_dir_(std::move(run_dir)), configuration_(std::move(configuration)) {}

  std::optional<MetricValues> values_of(const TaskRecord& task) {
    if (!jube::is_written_by_muster(run_dir_)) return std::nullopt;  // The run is from an archive.
    if (!run_) {
      run_ = jube::Run::open(run_dir_);
      run_->take_analysis(configuration_);
    }
    const int64_t id =
        parse_integer(task.params.find("jube_wp_id").value_or(Param()).text).value_or(-1);
    if (id < 0 || !run_->graph().has(id)) return std::nullopt;
    return jube::peek_at_task_values(run_->context(), run_->graph()[id]);
  }

 private:
  std::string run_dir_;
  jube::Configuration configuration_;
  std::unique_ptr<jube::Run> run_;
};

// Gives `configuration` the patterns of `file`. If they differ and are not taken, gives the reason.
std::string follow_definition(RunView& view, const std::string& file,
                              jube::Configuration& configuration) {
  const jube::Configuration newer = configure_again(file, view.run(), configuration);
  jube::Configuration updated = configuration;
  jube::take_analysis(updated, newer);
  const RunView::StepMetrics wanted = step_metrics_of(updated);
  if (wanted == step_metrics_of(configuration)) return "";
  // Patterns for other commands may not fit the old logs.
  if (!jube::runs_alike(configuration, newer)) return "more than its patterns has changed";
  const auto is_wanted = [&](const auto& step) {
    return wanted.contains(step.first) && wanted.at(step.first) == step.second;
  };
  if (std::ranges::all_of(view.launched_metrics(), is_wanted)) return "-u has given the run others";
  configuration = std::move(updated);
  return "";
}

// A definition that is as it was may still be unreadable, in a shell without JUBE_INCLUDE_PATH.
bool is_newer_than_run(const std::string& file, const std::string& run_dir) {
  return os::modified_ns(file) >= os::modified_ns(jube::configuration_path(run_dir));
}

std::string try_to_follow_definition(RunView& view, const std::string& file,
                                     jube::Configuration& configuration) {
  std::string cause;
  try {
    return follow_definition(view, file, configuration);
  } catch (const InputError& error) {
    cause = std::ranges::find(error.diagnostics().all(), Diagnostic::Severity::kError,
                              &Diagnostic::severity)
                ->message;
  } catch (const Error& error) {
    cause = error.what();
  }
  return is_newer_than_run(file, view.folder().path()) ? cause : "";
}

}  // namespace

void take_jube_patterns(RunView& view, bool quietly) {
  const std::string& dir = view.folder().path();
  if (!jube::holds_run(dir)) return;
  jube::Configuration configuration;
  try {
    configuration = jube::load_configuration(dir);
    step_metrics_of(configuration);
  } catch (const InputError&) {
    // The configuration is damaged. The store still knows the metrics of the last launch.
    return;
  }

  const std::string file = os::normal_path(os::join_path(dir, view.run().campaign_file));
  if (jube::is_written_by_muster(dir) && os::is_regular(file)) {
    const std::string cause = try_to_follow_definition(view, file, configuration);
    if (!cause.empty() && !quietly) {
      print_message(
          Style::of(STDERR_FILENO)
              .warning(
                  fmt::format("the metrics of {} do not follow the patterns in {} ({})",
                              os::short_path(dir), os::short_path(file), cause),
                  fmt::format("'muster jube analyse {} -i {} -u {}' applies those",
                              os::short_path(os::parent_of(dir)),
                              parse_integer(os::name_of(dir)).value_or(0), os::short_path(file))));
    }
  }
  const auto rereader = std::make_shared<PatternRereader>(dir, configuration);
  view.take_metrics(step_metrics_of(configuration),
                    [rereader](const TaskRecord& task) { return rereader->values_of(task); });
}

}  // namespace muster::cli

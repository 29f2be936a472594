#include "formats/jube/run/worker.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/strings.h"
#include "formats/jube/expansion.h"
#include "formats/jube/python_process.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/slurm_jobs.h"
#include "formats/jube/run/staging.h"
#include "formats/jube/run/task_values.h"
#include "os/events.h"
#include "os/file.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::jube {
namespace {

using Phase = Position::Phase;

constexpr int64_t kOutputSearched = 64 << 10;

struct Prepared {
  std::string run_dir;
  std::optional<os::FileStatus> file;
  std::unique_ptr<const Run> run;
};
Prepared prepared;

// Throws if the run cannot be read.
const Run& prepared_run(const std::string& run_dir) {
  const auto file = os::status_of(configuration_path(run_dir));
  if (!prepared.run || prepared.run_dir != run_dir || prepared.file != file)
    prepared = {run_dir, file, std::make_unique<Run>(load_configuration(run_dir), run_dir)};
  return *prepared.run;
}

class Worker {
 public:
  Worker(const Context& context, Workpackage workpackage, std::vector<Workpackage> parents)
      : context_(context),
        workpackage_(std::move(workpackage)),
        parents_(std::move(parents)),
        step_(context.benchmark.steps[workpackage_.step]),
        dir_(dir_of(context, workpackage_)),
        work_dir_(work_dir_of(context, workpackage_)),
        position_(read_position(dir_)),
        shell_(dir_, position_.environment, do_log_file(), SecretValues(workpackage_.bindings)) {}

  WorkEnd work() {
    link_logs();
    if (standing_of(dir_) == Standing::kDone) return {};
    if (auto reason = error_in(dir_)) return {WorkEnd::Kind::kFailed, std::move(*reason), 1};
    try {
      stage();
      if (!run_cycles()) return wait();
    } catch (const DiskFullError&) {
      throw;
    } catch (const CommandFailed& failure) {
      return fail(failure.what(), failure.exit_code());
    } catch (const InputError& error) {
      return fail(error.diagnostics().all().front().message, 1);
    } catch (const std::exception& error) {
      return fail(error.what(), 1);
    }
    write_task_values(context_, workpackage_);
    mark_operations(dir_, 0);
    mark_done(dir_);
    return {};
  }

 private:
  enum class Next { kOperation, kWait, kBreak };

  Scope scope() const { return {context_, workpackage_, position_.cycle}; }
  void save() const { save_position(dir_, position_); }

  std::string do_log_file() const {
    const std::string name = expand_path(Scope(context_, workpackage_).fill_in(step_.do_log_file));
    const std::string lower = to_lower(name);
    if (lower.empty() || lower == "false" || lower == "none") return "";
    if (name.find('/') == std::string::npos)
      return os::join_path(dir_, lower == "true" ? "do_log" : name);
    return os::join_path(context_.home, name.ends_with('/') ? name + "do_log" : name);
  }

  // Links the task's logs to the files that JUBE's users know.
  void link_logs() const {
    for (const std::string_view stream : {"stdout", "stderr"}) {
      make_link(os::relative_path(os::join_path(work_dir_, stream), dir_),
                fmt::format("{}/{}.log", dir_, stream));
    }
  }

  void export_parameters(UpdateMode updated_by) {
    for (const Binding& binding : workpackage_.bindings) {
      const Parameter& parameter = *binding.parameter;
      if (parameter.is_exported &&
          (updated_by == UpdateMode::kNever || parameter.is_updated_by(updated_by))) {
        position_.environment[parameter.name] = binding.value();
      }
    }
  }

  void stage() {
    if (position_.staged == 0) {
      for (const Workpackage& parent : parents_) {
        if (!context_.benchmark.steps[parent.step].exports) continue;
        position_.environment.merge(read_position(dir_of(context_, parent)).environment);
      }
      export_parameters(UpdateMode::kNever);
    }
    const auto actions = staging_actions(context_, workpackage_, parents_, shell_);
    while (position_.staged < actions.size()) {
      actions[position_.staged]();
      ++position_.staged;
      save();
    }
  }

  // Gives false if the workpackage has to wait.
  bool run_cycles() {
    for (; position_.cycle < step_.cycles; ++position_.cycle, position_.operation = 0) {
      if (position_.operation < step_.operations.size()) begin_cycle();
      while (position_.operation < step_.operations.size()) {
        const Next next = perform(step_.operations[position_.operation]);
        if (next != Next::kOperation) return next == Next::kBreak;
        save();
      }
    }
    return true;
  }

  void begin_cycle() {
    if (position_.values_cycle != position_.cycle) {
      update_for_cycle(context_, workpackage_, position_.cycle);
      export_parameters(UpdateMode::kCycle);
      position_.values_cycle = position_.cycle;
      for (const Binding& binding : workpackage_.bindings) {
        if (binding.parameter->is_updated_by(UpdateMode::kCycle))
          position_.cycle_values[binding.name()] = binding.text;
      }
    }
    for (const auto& [name, text] : position_.cycle_values)
      find_binding(workpackage_.bindings, name)->text = text;
  }

  Next perform(const Operation& operation) {
    if (position_.phase == Phase::kBefore && !scope().is_active(operation.active)) {
      position_.go_to_next_operation();
      return Next::kOperation;
    }
    if (position_.phase == Phase::kBefore && operation.is_shared)
      position_.phase = Phase::kAtBarrier;
    if (position_.phase == Phase::kAtBarrier || position_.phase == Phase::kHasLed)
      return Next::kWait;

    const ShellCommand command =
        ShellCommand::of(operation, scope(),
                         operation.is_shared ? shared_dir_of(context_, workpackage_) : work_dir_);
    const auto file_of = [&](const std::string& name) {
      return name.empty() ? "" : os::join_path(command.dir, expand_path(scope().fill_in(name)));
    };
    position_.done_file = file_of(operation.done_file);
    position_.error_file = file_of(operation.error_file);
    if (position_.phase != Phase::kAwaiting) {
      if (position_.phase != Phase::kBegun || !had_submitted(command)) run(command);
      position_.phase = Phase::kAwaiting;
      if (!position_.done_file.empty()) save();
    }
    if (!has_awaited_file()) return Next::kWait;

    if (operation.is_shared) {
      position_.phase = Phase::kHasLed;
      return Next::kWait;
    }
    if (os::exists(file_of(operation.break_file))) {
      save();
      return Next::kBreak;
    }
    position_.go_to_next_operation();
    return Next::kOperation;
  }

  void run(const ShellCommand& command) {
    position_.phase = Phase::kBegun;
    position_.begun_at =
        std::chrono::floor<std::chrono::seconds>(os::wall_clock()).time_since_epoch().count();
    position_.output_offset = os::size_of(command.stdout_file);
    save();
    const bool is_last =
        position_.operation + 1 == step_.operations.size() && position_.cycle + 1 == step_.cycles;
    shell_.run(command, step_.exports || !is_last);

    // A job counts for a later done_file only if that file's `do` has no command of its own.
    Submission submission = submission_of(command);
    if (submission.is_made || (!position_.done_file.empty() && !command.text.empty())) {
      position_.submission = std::move(submission);
    }
  }

  Submission submission_of(const ShellCommand& command) const {
    std::string output;
    const int64_t size = os::size_of(command.stdout_file);
    if (const os::Fd file = size > 0 ? os::try_open(command.stdout_file, 0) : os::Fd()) {
      // The job may already have begun the output file anew.
      const int64_t from = std::max(size < position_.output_offset ? 0 : position_.output_offset,
                                    size - kOutputSearched);
      output = os::read_at(file.get(), from, size - from);
    }
    std::vector<std::string> jobs = jobs_announced(command.text, output);
    if (jobs.empty() && !calls_sbatch(command.text)) return {};
    return {true, std::move(jobs), os::real_path(command.dir), position_.begun_at,
            position_.operation};
  }

  // Whether a command that a crash has cut short had submitted its job. It must not submit another.
  bool had_submitted(const ShellCommand& command) {
    if (os::exists(position_.done_file)) return true;
    Submission submission = submission_of(command);
    if (!submission.is_made) return false;
    if (submission.jobs.empty()) {
      const auto report = ask_slurm({submission}).front();
      if (!report)
        throw Error(
            "it was cut short, and Slurm does not say whether it had submitted a job by then");
      if (report->jobs.empty()) return false;
      submission.jobs = report->jobs;
    }
    if (position_.done_file.empty()) {
      throw Error(fmt::format("it was cut short after it had submitted Slurm job {}",
                              submission.jobs.back()));
    }
    position_.submission = std::move(submission);
    return true;
  }

  bool has_awaited_file() {
    const bool is_there = position_.done_file.empty() || os::exists(position_.done_file);
    if (os::exists(position_.error_file)) {
      throw Error(
          fmt::format("its error_file '{}' has appeared", os::name_of(position_.error_file)));
    }
    if (is_there && !position_.done_file.empty()) position_.submission = {};
    return is_there;
  }

  WorkEnd wait() const {
    save();
    mark_operations(dir_, position_.operation + (position_.phase == Phase::kAwaiting ? 1 : 0));
    return {WorkEnd::Kind::kWaiting, reason_to_wait(position_)};
  }

  // On a full disk no error is marked: the engine stops, and the work goes on once there is room.
  WorkEnd fail(const std::string& cause, int exit_code) const {
    const std::string reason = SecretValues(workpackage_.bindings).hide_in(cause);
    if (!os::is_disk_full(dir_)) {
      save();
      mark_operations(dir_, position_.operation);
      mark_error(dir_, reason);
    }
    return {WorkEnd::Kind::kFailed, reason, exit_code};
  }

  const Context& context_;
  Workpackage workpackage_;
  std::vector<Workpackage> parents_;
  const StepDefinition& step_;
  std::string dir_;
  std::string work_dir_;
  Position position_;
  Shell shell_;
};

}  // namespace

std::vector<std::string> words_for_worker(const Run& run, WorkpackageId id) {
  std::vector<std::string> words = {run.context().run_dir, std::to_string(run.log().offset_of(id))};
  for (const WorkpackageId parent : run.graph()[id].parents)
    words.push_back(std::to_string(run.log().offset_of(parent)));
  return words;
}

void prepare_to_work(const std::string& run_dir) {
  try {
    prepared_run(run_dir);
  } catch (const std::exception&) {
    prepared = {};
  }
}

WorkEnd work(const std::vector<std::string>& words) {
  if (words.size() < 2) throw UsageError("only Muster itself runs this command");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Run& run = prepared_run(words[0]);
  std::vector<Workpackage> family;
  for (size_t i = 1; i < words.size(); ++i)
    family.push_back(run.log().read_at(parse_integer(words[i]).value_or(0)));
  return Worker(run.context(), family.front(), {family.begin() + 1, family.end()}).work();
}

bool has_background_processes() {
  end_python();
  pid_t ended = 1;
  while (ended > 0) ended = ::waitpid(-1, nullptr, WNOHANG);
  return ended == 0;
}

std::string reason_to_wait(const Position& position) {
  if (position.phase == Phase::kAtBarrier || position.phase == Phase::kHasLed) {
    return "waits at a shared command for the step's other workpackages";
  }
  if (position.phase != Phase::kAwaiting) return "";
  const std::vector<std::string>& jobs = position.submission.jobs;
  return fmt::format("waits for the file '{}'{}", os::name_of(position.done_file),
                     jobs.empty() ? "" : " from Slurm job " + join(jobs, ", "));
}

}  // namespace muster::jube

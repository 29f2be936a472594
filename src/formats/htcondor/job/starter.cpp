#include "formats/htcondor/job/starter.h"

#include <algorithm>
#include <csignal>
#include <ctime>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/htcondor/job/execution.h"
#include "formats/htcondor/job/late_macros.h"
#include "formats/htcondor/job/sandbox.h"
#include "os/path.h"
#include "os/process.h"
#include "os/process_table.h"

namespace muster::htcondor {
namespace {

using namespace std::chrono_literals;

// For an attempt that is no success although its program gave no failing code.
constexpr int kUnsuccessful = 1;
constexpr int kMostQuickCheckpoints = 1000;
constexpr Duration kQuickCheckpoint = 100ms;

int64_t seconds_now() { return std::time(nullptr); }

std::string describe(const Termination& end) {
  return end.signal == 0
             ? fmt::format("exit code {}", end.exit_code)
             : fmt::format("killed by {} (signal {})", os::signal_name(end.signal), end.signal);
}

class Starter {
 public:
  Starter(JobOrder order, std::vector<std::string> argv, const std::string& task_folder,
          std::function<classad::Ad()> describe_machine)
      : order_(std::move(order)),
        argv_(std::move(argv)),
        folder_(task_folder),
        history_(JobHistory::load(task_folder)),
        log_(order_.is_remote ? remote_events(task_folder) : order_.log, order_.id),
        late_(order_.ad, std::move(describe_machine)),
        policy_(order_.ad, history_, seconds_now()),
        signals_{SIGCHLD, SIGTERM, SIGINT, SIGHUP, kill_signal_of(policy_)} {}

  JobEnd run() {
    if (history_.released_at != 0 && !await_release()) return {kUnsuccessful};
    try {
      if (const auto action = policy_.periodic_action(seconds_now())) return obey(*action);
      return attempt();
    } catch (const Hold& cause) {
      return hold(cause);
    }
  }

 private:
  // Only a cluster starts a job that is still held.
  bool await_release() {
    while (seconds_now() < history_.released_at) {
      os::Poller poller;
      poller.watch(signals_.fd());
      poller.wake_at(os::now() + 1s);
      poller.wait();
      if (!signals_.take().empty()) return false;
    }
    history_.released_at = 0;
    log_.released();
    return true;
  }

  JobEnd attempt() {
    const bool is_in_container = argv_.front() != order_.program;
    order_.transfer.is_wanted |= order_.is_remote && !os::is_folder(order_.initial_folder);
    expand_late_macros();
    Sandbox sandbox(order_, folder_);
    sandbox.enter();
    Streams streams(order_, folder_);
    const Program program{is_in_container ? argv_.front() : sandbox.program_path(), argv_,
                          environment(is_in_container)};

    const int64_t began = seconds_now();
    ++history_.starts;
    history_.save(folder_);
    policy_.started(history_, began);
    log_.executing();
    const Execution execution = execute_through_checkpoints(program, streams, sandbox);
    termination_ = execution.termination;
    history_.seconds_run += seconds_now() - began;

    if (execution.evicted_by != 0 || execution.action) {
      log_.evicted();
      history_.save(folder_);
      if (order_.transfer.survives_eviction && !has_checkpointed(execution))
        sandbox.save_checkpoint();
      if (execution.action) return obey(*execution.action);
      return {failing_code(), Ending::kExited,
              fmt::format("it was told to end ({})", describe(*termination_))};
    }
    ++history_.completions;
    policy_.exited(*termination_, history_);
    streams.finish();
    if (is_success() || !order_.transfer.only_on_success) sandbox.send_outputs();
    return judge_exit(*termination_);
  }

  void expand_late_macros() {
    Transfer& transfer = order_.transfer;
    for (std::string* text : {&order_.executable, &order_.input, &order_.output, &order_.error})
      late_.expand(*text);
    late_.expand(argv_);
    late_.expand(transfer.inputs);
    for (auto& [name, place] : transfer.remaps) late_.expand(place);
    if (transfer.outputs) late_.expand(*transfer.outputs);
  }

  // A container's runtime gets the whole environment, and passes on only the job's own variables.
  std::vector<std::string> environment(bool is_in_container) {
    std::vector<std::string> entries;
    for (std::string& entry : os::environment()) {
      const std::string name = entry.substr(0, entry.find('='));
      const bool is_own = std::ranges::any_of(order_.variables, [&](const std::string& own) {
        return name == own || (is_in_container && name.ends_with("ENV_" + own));
      });
      if (is_own) late_.expand(entry);
      if (name == "PWD" && !is_own) entry = "PWD=" + os::real_path(".");
      if (is_own || is_in_container || is_musters(name) || is_inherited(order_, name))
        entries.push_back(std::move(entry));
    }
    if (!os::variable("TMPDIR")) entries.emplace_back("TMPDIR=/tmp");
    return entries;
  }

  bool has_checkpointed(const Execution& execution) const {
    return execution.termination.signal == 0 &&
           execution.termination.exit_code == policy_.integer("SuccessCheckpointExitCode");
  }

  Execution execute_through_checkpoints(const Program& program, Streams& streams,
                                        const Sandbox& sandbox) {
    for (int quick = 0; quick < kMostQuickCheckpoints;) {
      const Instant began = os::now();
      Execution execution = execute(program, streams, policy_, signals_);
      if (!has_checkpointed(execution)) return execution;
      sandbox.save_checkpoint();
      if (execution.evicted_by != 0 || execution.action) return execution;
      policy_.restarted(seconds_now());
      quick = os::now() - began < kQuickCheckpoint ? quick + 1 : 0;
    }
    throw Hold(Hold::Code::kCheckpoint,
               fmt::format("it gave its checkpoint_exit_code {} times, each at once",
                           with_commas(kMostQuickCheckpoints)));
  }

  bool is_success() const {
    return termination_ && termination_->signal == 0 &&
           termination_->exit_code == policy_.integer("JobSuccessExitCode").value_or(0);
  }

  int failing_code() const {
    return termination_ && termination_->exit_code != 0 ? termination_->exit_code : kUnsuccessful;
  }

  JobEnd judge_exit(const Termination& end) {
    if (const auto cause = policy_.hold_on_exit(seconds_now())) return hold(*cause);
    // The engine counts a failure against max_retries, so both agree on when those are used up.
    const bool engine_would_retry =
        history_.completions <= policy_.integer("JobMaxRetries").value_or(0);
    if (!policy_.leaves_on_exit(seconds_now())) {
      log_.requeued(end);
      history_.save(folder_);
      if (engine_would_retry) return {failing_code(), Ending::kExited, describe(end)};
      return {failing_code(), Ending::kSaved,
              fmt::format("on_exit_remove is false, so it runs again ({})", describe(end))};
    }
    log_.terminated(end);
    JobHistory::forget(folder_);
    if (!is_success())
      return {failing_code(), engine_would_retry ? Ending::kGivenUp : Ending::kExited,
              describe(end)};
    drop_checkpoint(folder_);
    return {};
  }

  JobEnd obey(const Policy::Action& action) {
    if (action.kind == Policy::Action::Kind::kHold) return hold(action.cause);
    if (action.kind == Policy::Action::Kind::kVacate)
      return {failing_code(), Ending::kSaved, action.cause.what()};
    return give_up("removed", action.cause.what());
  }

  JobEnd hold(const Hold& cause) {
    log_.held(cause.what(), cause.code(), cause.subcode());
    ++history_.holds;
    const auto release = policy_.release_after(cause, history_, seconds_now());
    if (!release) return give_up("held", cause.what());
    history_.released_at = *release;
    history_.hold_reason = cause.what();
    history_.save(folder_);
    return {failing_code(), Ending::kSaved, fmt::format("held: {}", cause.what())};
  }

  // Nobody is there to release a job by hand, so one that stays held leaves the queue too.
  JobEnd give_up(std::string_view state, std::string_view why) {
    const std::string reason = fmt::format(
        "{}: {}{}", state, why, termination_ ? fmt::format(" ({})", describe(*termination_)) : "");
    log_.removed(reason);
    JobHistory::forget(folder_);
    return {failing_code(), Ending::kGivenUp, reason};
  }

  JobOrder order_;
  std::vector<std::string> argv_;
  std::string folder_;
  JobHistory history_;
  EventLog log_;
  LateMacros late_;
  Policy policy_;
  os::Signals signals_;
  std::optional<Termination> termination_;
};

}  // namespace

JobEnd run_job(JobOrder order, std::vector<std::string> argv, const std::string& task_folder,
               std::function<classad::Ad()> describe_machine) {
  return Starter(std::move(order), std::move(argv), task_folder, std::move(describe_machine)).run();
}

}  // namespace muster::htcondor

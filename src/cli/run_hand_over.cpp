#include "cli/run_hand_over.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "cli/run_environment.h"
#include "cli/run_request.h"
#include "cli/status.h"
#include "engine/feed_answer.h"
#include "os/call.h"
#include "os/path.h"
#include "os/process.h"
#include "os/throttle.h"
#include "store/inbox.h"
#include "text/shell.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kAnswerInterval = 20ms;
constexpr Duration kEndInterval = 200ms;
constexpr Duration kSlowAnswer = 3s;
constexpr Duration kAnswerPatience = 2min;  // Beyond the time in which a dead runner's lease ends.
constexpr const char* kContinueHint = "let it continue, with 'fg' or 'kill -CONT'";

// Whether no task that is yet to be made can be among the selected ones.
bool names_only_known_tasks(const SelectionText& selection) {
  const auto has_pending = [](const std::string& list) {
    return to_lower(list).find("pending") != kNowhere;
  };
  return !selection.ids.empty() ||
         (!selection.states.empty() && std::ranges::none_of(selection.states, has_pending));
}

bool is_called_by_task_of(const RunFolder& folder) {
  return os::path_inside(os::variable("MUSTER_DIR").value_or(""), folder.path()).has_value();
}

std::string what_was_handed_over(const FeedAnswer& answer) {
  Words parts;
  if (answer.added > 0) parts.push_back(count_of(answer.added, "new task"));
  if (answer.resumed > 0) parts.push_back(count_of(answer.resumed, "failed or unfinished task"));
  if (answer.redone > 0) parts.push_back(count_of(answer.redone, "task") + " to redo");
  return parts.empty() ? "the campaign, with no further tasks," : join(parts, ", ");
}

class HandOver {
 public:
  HandOver(const RunFolder& folder, Holder runner, const RunOptions& options)
      : folder_(folder), runner_(std::move(runner)), options_(options) {}
  ~HandOver() { signals_.exit_at_next(); }

  std::optional<Exit> carry_out(const std::string& request, const AfterHandOver& after) {
    const Words unlike = variables_unlike(runner_);
    const std::optional<FeedAnswer> answer = ask(request);
    if (is_interrupted_) return Exit::kInterrupted;
    if (!answer) return std::nullopt;
    print_message(answer->diagnostics);
    for (const auto& [message, hint] : answer->warnings) print_warning(message, hint);
    if (answer->verdict != FeedAnswer::Verdict::kAccepted) {
      const auto& [message, hint] = answer->error;
      if (!message.empty()) print_message(Style::of(STDERR_FILENO).error(message, hint));
      tell("nothing was handed over, and the run goes on as it was");
      return answer->verdict == FeedAnswer::Verdict::kMistake ? Exit::kBadInput : Exit::kCannotGoOn;
    }
    tell(fmt::format("handed {} to the runner of {} ({})", what_was_handed_over(*answer),
                     folder_.shown(), runner_.describe()));
    warn_of_environment(unlike);
    // A task that waited for its own run would wait for ever.
    if (!after() || is_called_by_task_of(folder_)) return Exit::kSuccess;
    const Exit status =
        names_only_known_tasks(options_.selection) ? await_tasks(answer->selected) : await_runner();
    signals_.exit_at_next();  // The output may wait long for a reader.
    show_result(status);
    return status;
  }

 private:
  void tell(const std::string& message) const {
    if (!options_.quiet) print_message(printable(message) + "\n");
  }

  // Gives false at Ctrl-C.
  bool pause_until(Instant time) {
    os::Poller poller;
    poller.watch(signals_.fd());
    poller.wake_at(time);
    poller.wait();
    is_interrupted_ = !signals_.take().empty();
    return !is_interrupted_;
  }

  bool has_runner() const {
    return RunLock::holder(folder_).value_or(Holder()).inbox == runner_.inbox;
  }

  bool is_runner_suspended() const {
    if (!runner_.host.shares_pids_with(os::Host::here())) return false;
    const auto stat = os::stat_of(runner_.process.pid);
    return stat && stat->state == 'T';
  }

  [[noreturn]] void give_up(PostedRequest& posted, const std::string& trouble,
                            const std::string& hint) const {
    throw FatalError(
        fmt::format("the runner of {} ({}) {}; {}", folder_.shown(), runner_.describe(), trouble,
                    posted.withdraw() ? "nothing was handed over"
                                      : "'muster status' shows whether it has the tasks"),
        hint);
  }

  // Gives nothing at Ctrl-C, or if the runner ends first.
  std::optional<FeedAnswer> ask(const std::string& request) {
    PostedRequest posted(folder_, runner_.inbox, request);
    const Instant began = os::now();
    const Duration patience = os::call_limit(kAnswerPatience);
    for (bool has_told = false; pause_until(os::now() + kAnswerInterval);) {
      const bool is_there = has_runner();
      if (const auto text = posted.answer()) return decode_feed_answer(*text);
      if (!is_there && runner_.host.name != os::Host::here().name)
        give_up(posted, "has ended", "to resume the run on this host, run the same command again");
      if (!is_there) {
        tell("the run's runner has just ended");
        return std::nullopt;
      }
      if (is_runner_suspended()) give_up(posted, "is suspended", kContinueHint);
      if (os::now() - began > patience) {
        give_up(posted, "has not answered within " + format_duration(patience),
                fmt::format("MUSTER_CALL_LIMIT gives it more seconds; {}", kReplaceRunnerHint));
      }
      if (os::now() - began > kSlowAnswer && !std::exchange(has_told, true))
        tell(fmt::format("waiting for the run's runner ({}) to answer", runner_.describe()));
    }
    tell(posted.withdraw() ? "interrupted: nothing was handed over"
                           : "interrupted: the runner has the request, and goes on");
    return std::nullopt;
  }

  void warn_of_environment(const Words& unlike) const {
    if (!unlike.empty()) {
      return print_warning(
          fmt::format("tasks get the runner's environment, which differs from this shell's in {}",
                      printable(some_of(unlike))),
          fmt::format("to give them this one: {}", kReplaceRunnerHint));
    }
    if (!runner_.host.shares_pids_with(os::Host::here()))
      tell("tasks get the runner's environment, and not this shell's");
  }

  void warn_if_suspended() {
    const bool was_suspended = std::exchange(is_suspended_, is_runner_suspended());
    if (is_suspended_ && !was_suspended)
      print_warning("the runner is suspended, and starts nothing", kContinueHint);
  }

  // After the runner has gone.
  Exit status_of_runner() const {
    if (const auto end = decode_run_end(last_words_of(folder_, runner_.inbox).value_or("")))
      return status_of(*end);
    throw FatalError(fmt::format("the runner of {} has ended before the run", folder_.shown()),
                     "no task is lost; 'muster run' resumes it");
  }

  Exit leave() const {
    tell("interrupted: the tasks stay with the runner, and 'muster cancel' ends them");
    return Exit::kInterrupted;
  }

  Exit await_runner() {
    tell(
        "waiting for the run to end; Ctrl-C ends only this wait, and 'muster status -w' shows "
        "progress");
    while (has_runner()) {
      warn_if_suspended();
      if (!pause_until(os::now() + kEndInterval)) return leave();
    }
    return status_of_runner();
  }

  // Goes by the store alone, since a failure in a journal may yet be retried. Gives nothing while
  // some task has not ended.
  std::optional<Exit> status_of_tasks(const std::vector<TaskId>& ids) const {
    StoreReader store = StoreReader::open(folder_);
    Exit status = Exit::kSuccess;
    for (const TaskId id : ids) {
      const TaskRecord task = store.task(id).value_or(TaskRecord());
      const State state = task.progress.state;
      if (!has_ended(state) && (!task.removed || is_active(state))) return std::nullopt;
      if (!has_succeeded(state) && !task.progress.is_pruned) status = Exit::kTaskFailed;
    }
    return status;
  }

  Exit await_tasks(const std::vector<TaskId>& ids) {
    tell(fmt::format("waiting for {} to end; Ctrl-C ends only this wait",
                     count_of(std::ssize(ids), "selected task")));
    for (os::Throttle looks(10, kEndInterval);;) {
      const bool is_there = has_runner();
      std::optional<Exit> status;
      looks.run([&] { status = status_of_tasks(ids); });
      if (status) return *status;
      if (!is_there) return status_of_runner();
      warn_if_suspended();
      if (!pause_until(looks.next())) return leave();
    }
  }

  void show_result(Exit status) const {
    RunView view(folder_);
    if (options_.json && !options_.detach) print_status_json(view, {});
    if (is_interrupted_ || (options_.quiet && status == Exit::kSuccess)) return;
    StateCounts counts;
    view.select({.detail = RunView::Detail::kProgress},
                [&](const TaskView& task) { ++counts[task.record.progress.state]; });
    print_message(fmt::format("{}: {}\n", printable(view.run().name),
                              format_counts(counts, Style::of(STDERR_FILENO))));
    if (counts[State::kFailed] > 0) {
      tell(fmt::format("'muster status {}' lists the failures",
                       shell_quote(os::short_path(folder_.path()))));
    }
  }

  const RunFolder& folder_;
  Holder runner_;
  const RunOptions& options_;
  os::Signals signals_{SIGINT, SIGTERM};
  bool is_interrupted_ = false;
  bool is_suspended_ = false;
};

}  // namespace

std::optional<Exit> hand_over(const RunFolder& folder, const LaunchOptions& launch,
                              const RunOptions& options, const AfterHandOver& after) {
  const auto runner = RunLock::holder(folder);
  if (!runner || runner->inbox.empty()) return std::nullopt;
  if (runner->user != os::user_name()) {
    throw FatalError(
        fmt::format("the run in {} is in use by {}", folder.shown(), runner->describe()),
        "only that user can give it more tasks; --new starts a separate run");
  }
  // What a task's environment has beyond the runner's is its step's, and no choice of a user.
  const std::string request = encode_request(
      options, launch,
      is_called_by_task_of(folder) ? ShellChoices() : shell_choices(options, launch));
  return HandOver(folder, *runner, options).carry_out(request, after);
}

Exit status_of(RunEnd end) {
  if (end == RunEnd::kInterrupted) return Exit::kInterrupted;
  return end == RunEnd::kSucceeded ? Exit::kSuccess : Exit::kTaskFailed;
}

}  // namespace muster::cli

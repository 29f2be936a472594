#include "worker/supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>

#include "base/secrets.h"
#include "os/events.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/process.h"
#include "os/throttle.h"
#include "os/token.h"
#include "probe/checkpoint_links.h"
#include "probe/log_finder/log_finder.h"
#include "probe/printed_secrets.h"
#include "probe/writer_note.h"
#include "worker/supervisor/attempt_code.h"
#include "worker/supervisor/attempt_meter.h"
#include "worker/supervisor/channel.h"
#include "worker/supervisor/container_start.h"
#include "worker/supervisor/durability.h"
#include "worker/supervisor/journal.h"
#include "worker/supervisor/last_words.h"
#include "worker/supervisor/order_queue.h"
#include "worker/supervisor/process_tree.h"
#include "worker/supervisor/signal_mark.h"
#include "worker/supervisor/suspension_watch.h"
#include "worker/supervisor/task_process.h"
#include "worker/supervisor/verdict.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int kChannelFd = 3;
constexpr int kJournalFd = 4;
constexpr Duration kStopFileInterval = 1s;
constexpr Duration kLookInterval = 50ms;
constexpr Duration kIdleLookInterval = 1s;  // For a task without followers.
constexpr Duration kShutdownWindow = 100ms;

std::vector<std::string> task_environment() {
  std::vector<std::string> environment = os::environment();
  // Python holds back what it writes to a file, which hides progress and loses it in a crash.
  if (!os::variable("PYTHONUNBUFFERED")) environment.emplace_back("PYTHONUNBUFFERED=1");
  return environment;
}

class Supervisor {
 public:
  explicit Supervisor(const std::string& journal_path)
      : folder_(os::parent_of(journal_path)),
        journal_path_(journal_path),
        stop_file_(journal_path + std::string(kStopFileSuffix)),
        on_network_(os::is_on_network(folder_)),
        name_(os::name_of(journal_path)),
        starter_(task_environment()) {}

  void run() {
    while (auto order = begin_next()) {
      const AttemptEnded end{order->start.serial, run_attempt(*order)};
      // A file system that copies on write can refuse even to fill reserved room.
      while (!journal_.record_end(order->task, end)) {
        channel_.flush();
        if (is_leaving_) return;  // The attempt then counts as lost.
        wait(os::now() + 1s, nullptr);
      }
      if (!on_network_ && !channel_.is_open()) journal_.sync();
      if (is_leaving_) break;
      has_succeeded_ = end.outcome.ending == Ending::kExited && end.outcome.exit_code == 0;
      channel_.post(kEndedLine);
    }
    channel_.flush();
  }

 private:
  // Waits for an order, and records its start. Gives nothing when it is time to leave.
  std::optional<Order> begin_next() {
    for (;;) {
      // A runner that came before the last end was recorded has not waited for this supervisor, and
      // may give a queued task to another. So our own runner must be seen alive after that end.
      while (channel_.is_open() && channel_.receive()) continue;
      while (const auto line = channel_.take_line()) {
        if (line->starts_with("run ")) return begin(decode_order(FieldReader(*line)));
        hear(*line, nullptr);
      }
      const bool must_leave = is_leaving_ || !channel_.is_open();
      if (!queue_.empty() && has_succeeded_ && !must_leave && !room_.is_full(folder_) &&
          os::exists(journal_path_)) {
        queue_.front().start.at = os::wall_clock();
        if (record_start(queue_.front())) return queue_.begin_front();
      }
      queue_.decline();
      if (must_leave) return std::nullopt;
      wait(std::nullopt, nullptr);
    }
  }

  std::optional<Order> begin(Order order) {
    queue_.reopen();
    if (record_start(order)) return order;
    const int error = errno;
    channel_.post(FieldWriter(kRefusedLine).integer("errno", error).line());
    return std::nullopt;
  }

  bool record_start(const Order& order) { return journal_.record_start(order.task, order.start); }

  void hear(std::string_view line, ProcessTree* tree) {
    if (line.starts_with(kQueuePrefix)) {
      return queue_.add(decode_order(FieldReader(line.substr(kQueuePrefix.size()))));
    }
    const FieldReader fields(line);
    const auto task = fields.get<TaskId>("task");
    if (queue_.holds(task)) queue_.decline();
    if (fields.kind() == kRecallLine) return;
    if (tree == nullptr || task != running_task_) return;  // The task has just ended.
    if (fields.kind() == kSaveLine) return tree->ask_to_save();
    const auto amount = fields.get<int64_t>("amount");
    if (fields.kind() == kSignalLine) return tree->signal_first(static_cast<int>(amount));
    if (fields.kind() == kExtendLine) return tree->extend_time(Duration(amount));
    tree->stop(fields.kind() == kEarlyStopLine ? Ending::kStopped : Ending::kCancelled,
               fields.kind() == kKillLine);
  }

  Outcome run_attempt(Order& order) {
    const std::string token = os::attempt_token(name_, order.task, order.start.serial);
    os::mark_descendants(token);
    // A format with a starter has its own rules for a task's variables and files.
    const bool finds_logs = order.command.starter.empty() || order.command.is_job_script;
    if (finds_logs) logs_.before_start(order.dir, order.attempt);
    std::optional<OutputCheck> output;
    const Timestamp ordered_at = order.start.at;
    const auto started = starter_.start(order, token, [&] {
      output.emplace(order, room_);
      if (order.is_in_job) change_texts(order.command, require_secrets);
      provide_image(order, [&](pid_t fetcher) { return await_fetch(order, fetcher); });
      const os::Overlay* overlay = code_.begin(order);
      if (finds_logs) logs::add_logging_variables(order.command.env, order.dir, order.attempt);
      return overlay;
    });
    const auto* first = std::get_if<pid_t>(&started);
    if (first != nullptr && finds_logs)
      logs_.begin({order.task, order.dir, &order.command, token, *first});
    Outcome outcome =
        first != nullptr ? see_to_end(order, token, *first, *output) : std::get<Outcome>(started);
    code_.finish(order, outcome);
    if (output) output->finish(outcome);
    if (order.start.at != ordered_at) outcome.began = order.start.at;
    return outcome;
  }

  // None of the task's limits or measurements covers the wait for its image.
  Outcome await_fetch(const Order& order, pid_t fetcher) {
    running_task_ = order.task;
    queue_.decline();
    ProcessTree tree({.grace = order.grace}, "", fetcher);
    do {
      obey(tree);
      wait(tree.next_deadline(), &tree);
      obey(tree);
    } while (!tree.advance());
    return judge(tree.outcome(), order);
  }

  Outcome see_to_end(const Order& order, const std::string& token, pid_t first,
                     OutputCheck& output) {
    running_task_ = order.task;
    decline_at_ = os::now() + kQueuePatience;
    ProcessTree tree(order, token, first);
    AttemptMeter meter(order);
    std::vector<CheckpointLinks> links;
    for (const FollowedFiles& files : order.followed) {
      WriterNote(files.links).write(first);
      if (!files.pattern.empty()) links.emplace_back(order.dir, files);
    }
    os::Throttle looks(100, links.empty() ? kIdleLookInterval : kLookInterval);
    SuspensionWatch suspensions(continued_);
    const Instant first_look = os::now() + kLookInterval;
    do {
      logs_.work();
      meter.sample_if_due();
      if (meter.has_stalled()) tree.stop_for_stall();
      if (os::now() >= first_look) {
        looks.run_if_due([&] {
          output.look();
          for (CheckpointLinks& follower : links) follower.link_new();
        });
      }
      code_.work_if_due();
      obey(tree);
      // Nobody would record the attempt's end, and the task will be given to another job.
      if (order.is_in_job && !channel_.is_open()) tree.stop(Ending::kLost, true);
      const Instant due = std::min({tree.next_deadline().value_or(Instant::max()),
                                    code_.next_work().value_or(Instant::max()),
                                    std::max(first_look, looks.next()), meter.next_sample()});
      suspensions.expect_wake(due);
      wait(due, &tree);
      tree.extend_time(suspensions.take());
      obey(tree);
    } while (!tree.advance());
    Outcome outcome = tree.outcome();
    if (suspensions.total() > Duration())
      outcome.usage.set(Usage::kSuspended, to_seconds(suspensions.total()));
    logs_.finish();
    note_printed_secrets(order.dir);
    meter.finish(outcome);
    starter_.clean_up(order);
    if (!order.command.starter.empty()) take_verdict(order.dir, outcome);
    heed_signal_mark(order, outcome);
    outcome = judge(std::move(outcome), order);
    is_leaving_ |= tree.has_survivors();  // Survivors would pass for the next task's.
    return outcome;
  }

  // Tells a task's own failure from one of its surroundings.
  Outcome judge(Outcome outcome, const Order& order) {
    const bool failed = outcome.ending == Ending::kExited && outcome.exit_code != 0;
    const int signal = outcome.exit_code.value_or(0) - 128;
    const bool was_killed = signal == SIGTERM || signal == SIGKILL;
    // A task may answer a cluster's TERM with any exit code, zero included.
    const bool is_at_cluster = order.is_in_job || !order.relay.launcher.empty();
    const bool may_be_cut = is_at_cluster && outcome.ending == Ending::kExited &&
                            outcome.at - order.start.at > kShutdownWindow * 5;
    if ((failed && was_killed) || may_be_cut) {
      // A shutdown signals every process, and may have reached the task first.
      const Instant limit = os::now() + kShutdownWindow;
      while (!is_leaving_ && os::now() < limit) wait(limit, nullptr);
    }
    if (is_at_cluster && is_leaving_ &&
        (may_be_cut || outcome.ending != Ending::kExited || failed)) {
      outcome.ending = Ending::kLost;
      outcome.reason = "lost: its supervisor was told to terminate";
      return outcome;
    }
    if (outcome.ending == Ending::kLost || (failed && is_leaving_)) {
      return {.ending = Ending::kLost,
              .at = outcome.at,
              .reason = "lost: its supervisor was told to terminate"};
    }
    if (failed && os::is_disk_full(order.is_in_job ? order.dir : folder_)) {
      outcome.ending = Ending::kDiskFull;
      outcome.reason = "the disk was full when it ended with " + outcome.reason;
    } else if (const GpuRequest& gpu = order.start.allocation.request.gpu;
               failed && gpu.is_wanted() && last_words_in(order.dir).gpu_is_full) {
      const bool was_alone = gpu.is_whole() || gpu.overflows >= kOverflowsUntilAlone;
      outcome.ending = was_alone ? Ending::kExited : Ending::kOverflowed;
      outcome.reason = overflow_reason(was_alone, outcome.exit_code.value_or(0));
    }
    return outcome;
  }

  void obey(ProcessTree& tree) {
    while (const auto line = channel_.take_line()) hear(*line, &tree);
    if (os::now() >= decline_at_) queue_.decline();
    if (!channel_.is_open() && os::exists_by_now(stop_file_)) tree.stop(Ending::kCancelled);
  }

  void wait(std::optional<Instant> deadline, ProcessTree* tree) {
    queue_.report_if_due();
    os::Poller poller;
    poller.watch(signals_.fd());
    poller.wake_at(deadline);
    logs_.prepare(poller);
    if (!queue_.empty() && tree != nullptr) poller.wake_at(decline_at_);
    if (channel_.is_open()) {
      poller.watch(channel_.fd());
    } else {
      poller.wake_at(os::now() + kStopFileInterval);
    }
    poller.wait();

    if (poller.is_ready(channel_.fd())) channel_.receive();
    if (!poller.is_ready(signals_.fd())) return;
    for (const int signal : signals_.take()) {
      const bool terminates = signal == SIGTERM || signal == SIGINT;
      is_leaving_ |= terminates;
      if (tree != nullptr && terminates) tree->stop(Ending::kLost);
      if (tree != nullptr && signal == kEarlyStopSignal) tree->stop(Ending::kStopped);
      if (tree != nullptr && (signal == kStopSignal || signal == kKillSignal)) {
        tree->stop(Ending::kCancelled, signal == kKillSignal);
      }
    }
  }

  os::Signals signals_{SIGCHLD,     SIGTERM,     SIGINT,           SIGHUP,          SIGXFSZ,
                       kStopSignal, kKillSignal, kEarlyStopSignal, os::kLeaseSignal};
  os::Signals continued_{SIGCONT};
  Channel channel_{os::Fd(kChannelFd)};
  std::string folder_;
  std::string journal_path_;  // This path is gone once the run has been moved.
  std::string stop_file_;
  bool on_network_;
  JournalWriter journal_{os::Fd(kJournalFd), on_network_};
  std::string name_;
  TaskStarter starter_;
  AttemptCode code_;
  logs::LogFinder logs_;
  os::DiskSpaceCheck room_;
  bool is_leaving_ = false;

  TaskId running_task_ = 0;
  bool has_succeeded_ = false;  // Whether the latest attempt succeeded.
  OrderQueue queue_{channel_};
  Instant decline_at_;
};

}  // namespace

void supervise(const std::string& journal_path) {
  // Whatever else was inherited, such as a pipe that someone waits on, must not be kept open.
  os::close_descriptors_from(kJournalFd + 1);
  for (const int fd : {kChannelFd, kJournalFd}) {
    if (::fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) os::throw_errno("supervise without a runner");
  }
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) os::throw_errno("become a subreaper");
  ::prctl(PR_SET_NAME, "muster-slot");
  os::promise_fixed_handlers(true);
  Supervisor(journal_path).run();
}

}  // namespace muster

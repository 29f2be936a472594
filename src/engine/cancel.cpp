#include "engine/cancel.h"

#include <algorithm>
#include <set>
#include <thread>

#include "base/errors.h"
#include "base/strings.h"
#include "engine/read/run_view.h"
#include "engine/run/open_run.h"
#include "store/requests.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInterval = 20ms;
constexpr Duration kNoticeAfter = 2s;
constexpr Duration kPatience = 120s;  // Beyond the time that tasks have to save.

// Says once that the wait is a long one, and gives up on one that has no end.
class WaitLimit {
 public:
  WaitLimit(Duration time_to_save, const std::function<void(const std::string&)>& tell)
      : limit_(time_to_save + kPatience), tell_(tell) {}

  void check(size_t tasks_left) {
    const std::string tasks = count_of(static_cast<int64_t>(tasks_left), "task");
    const Duration waited = os::now() - began_;
    if (tasks_left > 0 && waited > kNoticeAfter && !std::exchange(has_told_, true)) {
      tell_(fmt::format("waiting for {} to end", tasks));
    }
    if (waited > limit_) {
      throw FatalError(fmt::format("{} did not end within {}", tasks, format_duration(limit_)),
                       "the request stands; if a task's host is gone for good, use --abandon");
    }
  }

 private:
  Duration limit_;
  const std::function<void(const std::string&)>& tell_;
  Instant began_ = os::now();
  bool has_told_ = false;
};

void cancel_without_runner(OpenRun& run, const std::vector<TaskId>& tasks, bool abandon,
                           WaitLimit& wait_limit,
                           const std::function<void(const std::string&)>& tell) {
  const auto withdraw = [&](TaskId id) { run.record({id, cancelled_before_start()}); };
  // First, since a task that has filled the disk must be stopped even though nothing can be stored.
  std::set<TaskId> running;
  for (const TaskRecord& task : run.adopted()) {
    if (!std::ranges::binary_search(tasks, task.id)) continue;
    running.insert(task.id);
    run.executors().holder_of(task).stop(task.id, abandon ? Urgency::kAbandon : Urgency::kGentle);
  }
  std::ranges::for_each(tasks, withdraw);
  run.commit();
  // These are about jobs that wait, which is no news to someone who is removing them.
  for (Executor* executor : run.executors().all()) executor->take_news();

  const bool cancels_all = running.size() == run.adopted().size();
  for (;;) {
    if (cancels_all) run.executors().dismiss_workers();
    if (running.empty() && !run.executors().is_busy()) break;
    wait_limit.check(running.size());
    os::Poller poller;
    poller.wake_at(os::now() + kNoticeAfter);
    run.executors().prepare(poller);
    poller.wait();
    for (const Event& event : run.executors().collect(poller)) {
      const auto task = run.record(event);
      if (task && !is_active(task->progress.state) && running.erase(event.task) > 0)
        withdraw(event.task);
    }
    for (Executor* executor : run.executors().all()) {
      for (const ExecutorNews::Warning& warning : executor->take_news().warnings)
        tell(warning.message + "; " + warning.hint);
    }
    run.commit();
  }
  run.settle();
}

struct Unfinished {
  std::vector<TaskId> tasks;
  Duration time_to_save{};  // The longest among them.
};

Unfinished unfinished_in(const RunFolder& folder, const Selection& selection) {
  const auto view = view_once_stored(folder);
  Unfinished found;
  view->select({selection, RunView::Detail::kProgress}, [&](const TaskView& task) {
    if (view->is_over(task.record)) return;
    found.tasks.push_back(task.record.id);
    found.time_to_save = std::max(found.time_to_save, task.kind.time_to_save);
  });
  return found;
}

std::vector<TaskId> unfinished_among(const RunFolder& folder, std::vector<TaskId> tasks) {
  RunView view(folder);
  std::erase_if(tasks, [&](TaskId id) {
    const auto task = view.task(id);
    return !task || view.is_over(*task);
  });
  return tasks;
}

}  // namespace

int64_t cancel_tasks(const RunFolder& folder, const Selection& selection, bool abandon,
                     const std::function<void(const std::string&)>& tell) {
  auto [tasks, time_to_save] = unfinished_in(folder, selection);
  const int64_t count = std::ssize(tasks);
  const bool is_whole_run = selection.is_everything();

  WaitLimit wait_limit(time_to_save, tell);
  std::optional<std::string> request;
  Instant ask_again_at;
  // After a whole run is cancelled its runner is waited for too, so that it can be run again.
  while (!tasks.empty() || (is_whole_run && RunLock::holder(folder))) {
    if (auto lock = RunLock::try_take(folder)) {
      if (request) os::remove_file(*request);
      OpenRun run(folder, std::move(*lock));
      cancel_without_runner(run, tasks, abandon, wait_limit, tell);
      return count;
    }
    if (!request || (!tasks.empty() && os::now() >= ask_again_at && !os::exists(*request))) {
      ask_again_at = os::now() + kNoticeAfter;
      request = post_request(folder, {is_whole_run ? std::nullopt : std::optional(tasks), abandon});
    }
    std::this_thread::sleep_for(kInterval);
    tasks = unfinished_among(folder, std::move(tasks));
    wait_limit.check(tasks.size());
  }
  if (request) os::remove_file(*request);
  return count;
}

}  // namespace muster

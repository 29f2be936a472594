#include "view/progress/live_area.h"

#include <algorithm>

#include "os/events.h"
#include "probe/quiet_mark.h"

namespace muster {
namespace {

std::vector<std::string> step_names(const Campaign& campaign) {
  std::vector<std::string> names;
  std::ranges::transform(campaign.steps, std::back_inserter(names), &Step::name);
  return names;
}

}  // namespace

LiveArea::LiveArea(const Campaign& campaign, const std::map<std::string, Duration>& usual_times)
    : campaign_(campaign),
      board_(step_names(campaign), campaign.experiment_params),
      began_(os::now()) {
  for (const Step& step : campaign.steps) {
    const auto usual = usual_times.find(step.name);
    steps_.push_back(usual == usual_times.end() ? StepWork()
                                                : StepWork{.samples = 1, .sampled = usual->second});
  }
  for (TaskIndex task = 0; task < campaign.tasks.size(); ++task) add(task);
}

void LiveArea::add(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  const bool is_shown = task.part == Part::kSelected;
  places_.push_back(is_shown ? board_.place_of(campaign_.step_of(task).name, task.params,
                                               campaign_.kind_of(task).metrics)
                             : Board::Place());
  if (task.counts()) count(index, task.progress.state, 1);
}

void LiveArea::count(TaskIndex index, State state, int by) {
  const Task& task = campaign_.tasks[index];
  if (task.part != Part::kSelected) return;
  board_.count(places_[index], state, by);
  if (state == State::kPending) steps_[campaign_.kind_of(task).step].pending += by;
}

void LiveArea::set_running(TaskIndex task, Timestamp since) {
  running_[task] = since;
  if (campaign_.tasks[task].part == Part::kSelected) board_.set_running_since(places_[task], since);
}

void LiveArea::change(const TaskChange& change) {
  const Task& task = campaign_.tasks[change.task];
  const State state = task.progress.state;
  count(change.task, change.before, -1);
  if (task.counts()) count(change.task, state, 1);
  measure(change.task, change.metrics);
  if (state == State::kRunning) {
    set_running(change.task, os::wall_clock());
  } else if (running_.erase(change.task) > 0 && change.duration) {
    busy_ += std::min(*change.duration, os::now() - began_);
    StepWork& step = steps_[campaign_.kind_of(task).step];
    if (has_succeeded(state)) {
      step.samples += 1;
      step.sampled += *change.duration;
    }
  }
}

void LiveArea::measure(TaskIndex task, const std::vector<MetricValue>& metrics) {
  if (campaign_.tasks[task].part == Part::kSelected) board_.measure(places_[task], metrics);
}

void LiveArea::expect(const std::vector<int64_t>& tasks_to_come) {
  tasks_to_come_.resize(tasks_to_come.size());
  for (size_t step = 0; step < tasks_to_come.size(); ++step)
    steps_[step].pending += tasks_to_come[step] - tasks_to_come_[step];
  tasks_to_come_ = tasks_to_come;
}

std::string LiveArea::render(Dashboard dashboard, size_t height, const Style& style) {
  dashboard.elapsed = os::now() - began_;
  dashboard.left = estimate();
  quiet_looks_.run_if_due([&] { look_for_quiet_tasks(); });
  dashboard.quiet = quiet_.summary();
  return dashboard.render(board_, height, style);
}

void LiveArea::look_for_quiet_tasks() {
  quiet_ = {};
  for (const auto& [index, since] : running_) {
    const Task& task = campaign_.tasks[index];
    if (const auto time = quiet_time_of(campaign_.dir_of(task), task.progress.serial))
      quiet_.add(task.id, campaign_.label_of(task), *time);
  }
}

std::optional<Duration> LiveArea::estimate() {
  const Duration so_far = os::now() - began_;
  for (StepWork& step : steps_) step.running.clear();
  Duration busy = busy_;
  for (const auto& [index, since] : running_) {
    const Duration elapsed = os::wall_clock() - since;
    steps_[campaign_.kind_of(campaign_.tasks[index]).step].running.push_back(elapsed);
    busy += std::min(elapsed, so_far);
  }
  if (so_far < std::chrono::milliseconds(100)) return std::nullopt;
  return time_left(steps_, to_seconds(busy) / to_seconds(so_far));
}

}  // namespace muster

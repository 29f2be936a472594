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

LiveArea::LiveArea(const Campaign& campaign)
    : campaign_(campaign),
      board_(step_names(campaign), campaign.experiment_params),
      began_(os::now()) {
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
  } else {
    running_.erase(change.task);
  }
}

void LiveArea::measure(TaskIndex task, const std::vector<MetricValue>& metrics) {
  if (campaign_.tasks[task].part == Part::kSelected) board_.measure(places_[task], metrics);
}

std::string LiveArea::render(Dashboard dashboard, size_t height, const Style& style) {
  dashboard.elapsed = os::now() - began_;
  dashboard.left = time_until(expected_end_);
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

}  // namespace muster

#include "engine/run/forecaster.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/plan/search_limits.h"
#include "schedule/forecast/time_left.h"
#include "store/experience_cache.h"

namespace muster {
namespace {

constexpr size_t kMostPeaksTold = 4;
constexpr Duration kTaskWithoutGaps = std::chrono::seconds(1);

bool are_alike(Bytes a, Bytes b) { return 4 * std::abs(a.count - b.count) <= std::min(a, b).count; }

}  // namespace

Forecast recall_forecast(const Campaign& campaign, const Capacity& capacity,
                         const ForEachSuccess& for_each_success) {
  Forecast forecast(campaign, capacity, recall_experience);
  for_each_success([&](const std::string& name, const Params& params, Duration time) {
    const auto step = std::ranges::find(campaign.steps, name, &Step::name);
    if (step == campaign.steps.end()) return;
    forecast.recall_time(step - campaign.steps.begin(), completed_params(params, step->assumed),
                         time);
  });
  forecast.revise();
  return forecast;
}

Forecaster::Forecaster(const Launched& launched, const TaskTable& tasks)
    : Launched(launched), tasks_(tasks) {
  run.folder().post_expected_end(std::nullopt);
}

Forecaster::~Forecaster() {
  forecast.keep(keep_experience);
  if (expected_end_) run.folder().post_expected_end(std::nullopt);
}

void Forecaster::started() {
  if (!first_start_) first_start_ = os::now();
  has_changed_ = true;
}

void Forecaster::ended(TaskIndex task, const Outcome& outcome, Duration time) {
  busy_ += std::min(time, os::now() - first_start_.value_or(os::now()));
  ++ended_;
  has_changed_ = true;
  if (outcome.ending == Ending::kExited && outcome.exit_code == 0) forecast.note_time(task, time);
}

void Forecaster::measured(TaskIndex index, const GpuProfile& seen) {
  forecast.note_gpu(index, seen);
  const Task& task = campaign.tasks[index];
  const uint64_t profile = campaign.kind_of(task).request.gpu.profile;
  if (profile == 0) return;
  std::vector<Bytes>& told = told_peaks_[profile];
  // One that still runs may be on its way to more.
  const bool is_partial = !told.empty() && tasks_.is<standing::Running>(index);
  if (is_partial || told.size() == kMostPeaksTold ||
      std::ranges::any_of(told, [&](Bytes peak) { return are_alike(peak, seen.peak); }))
    return;
  told.push_back(seen.peak);
  observer.note(fmt::format("tasks like {} need {} of GPU memory{}", campaign.label_of(task),
                            format_bytes(seen.peak),
                            seen.load ? fmt::format(" and {}% of a card's time", *seen.load) : ""));
}

void Forecaster::prepare(os::Poller& poller) {
  if (forecast.has_unkept()) {
    keeping_.run_if_due([&] { forecast.keep(keep_experience); });
    if (forecast.has_unkept()) poller.wake_at(keeping_.next());
  }
  has_changed_ |= expected_end_ && os::now() >= *expected_end_;
  if (has_changed_) estimates_.run_if_due([&] { tell_end(); });
  poller.wake_at(has_changed_ ? estimates_.next() : expected_end_);
}

// Between quick tasks much time goes into gaps, which only the mean takes in.
double Forecaster::parallelism(Duration of_running) const {
  const double so_far = to_seconds(os::now() - first_start_.value_or(os::now()));
  const double mean = so_far > 0 ? to_seconds(busy_ + of_running) / so_far : 0;
  if (busy_ < ended_ * kTaskWithoutGaps) return mean;
  return std::max(mean, static_cast<double>(tasks_.all<standing::Running>().size()));
}

void Forecaster::tell_end() {
  has_changed_ = false;
  while (first_unfinished_ < campaign.tasks.size() &&
         !campaign.tasks[first_unfinished_].is_unfinished())
    ++first_unfinished_;
  WorkInHand work{.first_unfinished = first_unfinished_};
  if (may_draw_trials(searches.rule(), options)) work.tasks_to_come = searches.tasks_to_come();
  Duration of_running{};
  for (const auto& [index, running] : tasks_.all<standing::Running>()) {
    const Duration elapsed = work.running[index] = os::wall_clock() - running.start.at;
    of_running += std::min(elapsed, os::now() - first_start_.value_or(os::now()));
  }
  work.parallelism = parallelism(of_running);
  const std::optional<Duration> left = time_left(campaign, forecast, work);
  if (!left || *left == Duration()) return;
  expected_end_ = os::now() + *left;
  observer.expects_end(os::wall_clock() + *left);
  run.folder().post_expected_end(os::wall_clock() + *left);
}

}  // namespace muster

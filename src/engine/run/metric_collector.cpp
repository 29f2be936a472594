#include "engine/run/metric_collector.h"

#include <algorithm>

#include "os/events.h"
#include "os/path.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBytesAtOnce = 1 << 20;
// For a stop rule a young task is read often, since it may be over soon.
constexpr Duration kShortestInterval = 25ms;
constexpr Duration kLongestInterval = 1s;

bool stops_by_own_metric(const Step& step) { return step.stop && !step.stop->judge; }

}  // namespace

void MetricCollector::catch_up(const std::function<std::optional<TaskIndex>(TaskId)>& index_of) {
  store_.for_each_metrics_digest([&](TaskId id, std::optional<uint64_t> stored_digest) {
    const auto index = index_of(id);
    if (!index) return;
    const Task& task = campaign_.tasks[*index];
    const std::vector<MetricSpec>& specs = campaign_.kind_of(task).metrics;
    if (!has_ended(task.progress.state) || specs.empty() || stored_digest == digest_of(specs))
      return;
    // Values outlive a folder that was deleted to make room.
    if (os::exists(campaign_.dir_of(task))) backlog_.push_back(*index);
  });
}

void MetricCollector::started(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  const bool is_wanted = observer_.is_live() || stops_by_own_metric(campaign_.step_of(task));
  if (!is_wanted || campaign_.kind_of(task).metrics.empty()) return;
  running_[index] = {os::now(), os::now() + kShortestInterval};
}

std::vector<MetricValue> MetricCollector::ended(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  const Kind& kind = campaign_.kind_of(task);
  running_.erase(index);
  if (kind.metrics.empty()) return {};
  if (!has_ended(task.progress.state)) {
    if (!kind.saves || task.progress.redo) readers_.erase(index);
    return {};
  }
  if (reader_for(index).advance(kBytesAtOnce)) return finish(index).found;
  backlog_.push_back(index);
  return {};
}

std::optional<Instant> MetricCollector::next_work() const {
  if (has_backlog()) return Instant();
  std::optional<Instant> first;
  for (const auto& [index, running] : running_)
    first = std::min(first.value_or(Instant::max()), running.next_read);
  return first;
}

void MetricCollector::work() {
  for (auto& [index, running] : running_) {
    if (os::now() >= running.next_read) read_running(index, running);
  }
  if (backlog_.empty() || !reader_for(backlog_.front()).advance(kBytesAtOnce)) return;
  const TaskIndex index = backlog_.front();
  backlog_.pop_front();
  observer_.measured(index, finish(index).found);
}

void MetricCollector::read_running(TaskIndex index, Running& running) {
  const Task& task = campaign_.tasks[index];
  const Instant now = os::now();
  const bool is_urgent = stops_by_own_metric(campaign_.step_of(task));
  running.next_read = now + std::clamp((now - running.since) / (is_urgent ? 50 : 2),
                                       kShortestInterval, kLongestInterval);

  // Until the supervisor has moved it aside, the log is still that of the attempt before.
  const uint32_t earlier = task.progress.attempts - 1;
  if (earlier > 0 && now - running.since < kLongestInterval &&
      !os::exists(fmt::format("{}/stderr.{}.log", campaign_.dir_of(task), earlier))) {
    return;
  }
  MetricReader& reader = reader_for(index);
  if (!reader.advance(kBytesAtOnce)) running.next_read = now;
  on_series_(index, reader);
  if (observer_.is_live()) observer_.measured(index, reader.values().found);
}

std::optional<double> MetricCollector::value(TaskIndex index, std::string_view name) {
  const Task& task = campaign_.tasks[index];
  if (task.progress.attempts == 0) return std::nullopt;
  if (!has_ended(task.progress.state)) return read_anew(index).values().find(name);

  const auto stored = store_.task(task.id).value_or(TaskRecord()).metrics;
  const bool is_current = stored && stored->specs == digest_of(campaign_.kind_of(task).metrics);
  if (is_current || (stored && !os::exists(campaign_.dir_of(task)))) return stored->find(name);
  std::erase(backlog_, index);
  return finish(index).find(name);
}

MetricReader MetricCollector::read_anew(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  MetricReader reader(plans_.plan_for(campaign_.kind_of(task).metrics), campaign_.dir_of(task));
  reader.finish();
  return reader;
}

MetricReader& MetricCollector::reader_for(TaskIndex index) {
  if (const auto known = readers_.find(index); known != readers_.end()) return known->second;
  const Task& task = campaign_.tasks[index];
  return readers_
      .try_emplace(index, plans_.plan_for(campaign_.kind_of(task).metrics), campaign_.dir_of(task))
      .first->second;
}

MetricValues MetricCollector::finish(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  MetricReader& reader = reader_for(index);
  MetricValues values = reader.finish();
  on_series_(index, reader);
  readers_.erase(index);
  store_.save_metrics(task.id, task.progress.serial, values);
  // A task that was stopped may not have come to print all that it would.
  if (task.progress.state == State::kDone) warn_of_missing(task, values);
  return values;
}

// A pattern that is wrong should show after the first task, and not after the last.
void MetricCollector::warn_of_missing(const Task& task, const MetricValues& values) {
  const Kind& kind = campaign_.kind_of(task);
  for (const MetricSpec& spec : kind.metrics) {
    if (values.is_text(spec)) continue;
    const auto problem = std::ranges::find_if(values.problems, [&](const std::string& text) {
      return text.starts_with(spec.name + ": ");
    });
    const bool has_value = values.find(spec.name).has_value();
    const bool has_problem = problem != values.problems.end();
    if ((has_value && !has_problem) || !warned_of_.emplace(kind.step, spec.name).second) continue;
    observer_.warn(
        fmt::format("task {} ({}) {} the metric '{}': {}", task.id, campaign_.label_of(task),
                    has_value ? "may lack values of" : "did not report", spec.name,
                    has_problem ? problem->substr(spec.name.size() + 2) : "nothing matched"),
        fmt::format("compare it with the output in {}; once it is corrected, 'muster run' "
                    "reads the logs again and repeats no task",
                    os::short_path(campaign_.dir_of(task))));
  }
}

}  // namespace muster

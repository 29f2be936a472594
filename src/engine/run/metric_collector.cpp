#include "engine/run/metric_collector.h"

#include <algorithm>

#include "os/events.h"
#include "os/folder_entries.h"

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

std::optional<uint64_t> MetricCollector::ended_silently(TaskIndex index) {
  static const std::vector<MetricSpec> wildcard = {logged_metric(std::string(kEveryLogged))};
  static const uint64_t digest = digest_of(wildcard);
  const Task& task = campaign_.tasks[index];
  if (is_on_network_ || !has_ended(task.progress.state) ||
      campaign_.kind_of(task).metrics != wildcard ||
      !os::has_only_empty_files(campaign_.dir_of(task))) {
    return std::nullopt;
  }
  running_.erase(index);
  readers_.erase(index);
  return digest;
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
  if (reads_to_end(index)) return finish(index).found;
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
  if (backlog_.empty() || !reads_to_end(backlog_.front())) return;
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
  reader.finish(task.progress.state);
  return reader;
}

MetricReader& MetricCollector::reader_for(TaskIndex index) {
  if (const auto known = readers_.find(index); known != readers_.end()) return known->second;
  const Task& task = campaign_.tasks[index];
  return readers_
      .try_emplace(index, plans_.plan_for(campaign_.kind_of(task).metrics), campaign_.dir_of(task))
      .first->second;
}

bool MetricCollector::reads_to_end(TaskIndex index) {
  MetricReader& reader = reader_for(index);
  reader.note_end();
  return reader.advance(kBytesAtOnce);
}

MetricValues MetricCollector::finish(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  MetricReader& reader = reader_for(index);
  MetricValues values = reader.finish(task.progress.state);
  on_series_(index, reader);
  readers_.erase(index);
  store_.save_metrics(task.id, task.progress.serial, values);
  gaps_.note(task, values);
  return values;
}

}  // namespace muster

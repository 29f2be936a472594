#include "engine/metric_collector.h"

#include <algorithm>

#include "os/path.h"

namespace muster {
namespace {

constexpr size_t kBytesAtOnce = 1 << 20;

}  // namespace

std::vector<MetricValue> MetricCollector::collect(TaskIndex task) {
  if (campaign_.kind_of(campaign_.tasks[task]).metrics.empty()) return {};
  auto reader = reader_for(task);
  if (reader->advance(kBytesAtOnce)) return finish(task, *reader).found;
  backlog_.push_back({task, std::move(reader)});
  return {};
}

void MetricCollector::catch_up(TaskIndex index, std::optional<uint64_t> stored_digest) {
  const Task& task = campaign_.tasks[index];
  const std::vector<MetricSpec>& specs = campaign_.kind_of(task).metrics;
  if (!has_ended(task.progress.state) || specs.empty() || stored_digest == digest_of(specs)) return;
  // Values outlive a folder that was deleted to make room.
  if (os::exists(campaign_.dir_of(task))) backlog_.push_back({index});
}

void MetricCollector::work_a_little() {
  if (backlog_.empty()) return;
  Job& job = backlog_.front();
  if (!job.reader) job.reader = reader_for(job.task);
  if (!job.reader->advance(kBytesAtOnce)) return;
  finish(job.task, *job.reader);
  backlog_.pop_front();
}

std::optional<double> MetricCollector::value(TaskIndex index, std::string_view name) {
  const Task& task = campaign_.tasks[index];
  if (task.progress.attempts == 0) return std::nullopt;
  if (!has_ended(task.progress.state)) return reader_for(index)->finish().find(name);

  const auto stored = store_.task(task.id).value_or(TaskRecord()).metrics;
  const bool is_current = stored && stored->specs == digest_of(campaign_.kind_of(task).metrics);
  if (is_current || (stored && !os::exists(campaign_.dir_of(task)))) return stored->find(name);

  const auto job = std::ranges::find(backlog_, index, &Job::task);
  std::unique_ptr<MetricReader> reader;
  if (job != backlog_.end()) {
    reader = std::move(job->reader);
    backlog_.erase(job);
  }
  if (!reader) reader = reader_for(index);
  return finish(index, *reader).find(name);
}

std::unique_ptr<MetricReader> MetricCollector::reader_for(TaskIndex index) {
  const Task& task = campaign_.tasks[index];
  return std::make_unique<MetricReader>(plans_.plan_for(campaign_.kind_of(task).metrics),
                                        campaign_.dir_of(task));
}

MetricValues MetricCollector::finish(TaskIndex index, MetricReader& reader) {
  const Task& task = campaign_.tasks[index];
  MetricValues values = reader.finish();
  store_.save_metrics(task.id, task.progress.serial, values);
  if (has_succeeded(task.progress.state)) warn_of_missing(task, values);
  return values;
}

// A pattern that is wrong should show after the first task, and not after the last.
void MetricCollector::warn_of_missing(const Task& task, const MetricValues& values) {
  const Kind& kind = campaign_.kind_of(task);
  for (const MetricSpec& spec : kind.metrics) {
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
        fmt::format("compare it with the output in {}; once it is corrected, 'muster results' "
                    "reads the logs again",
                    os::short_path(campaign_.dir_of(task))));
  }
}

}  // namespace muster

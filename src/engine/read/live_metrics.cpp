#include "engine/read/live_metrics.h"

#include <utility>

#include "os/events.h"

namespace muster {

void LiveMetrics::begin_look(Instant deadline) {
  deadline_ = deadline;
  if (std::exchange(is_round_over_, true)) ++round_;
  unread_ = 0;
}

std::optional<MetricValues> LiveMetrics::of(const TaskRecord& task,
                                            std::shared_ptr<const MetricPlan> plan,
                                            const std::string& dir) {
  const State state = task.progress.state;
  const Timestamp started = task.start ? task.start->at : Timestamp();
  if (const auto known = entries_.find(task.id);
      known != entries_.end() &&
      (known->second.started != started || known->second.state != state ||
       known->second.specs != plan->digest))
    forget(task.id);
  Entry& entry = entries_.try_emplace(task.id, Entry{started, state, plan->digest}).first->second;

  if (!entry.reader) {
    if (is_active(state) ? entry.round == round_ : entry.values.has_value()) return entry.values;
    if (os::now() > deadline_) {
      is_round_over_ = false;
      unread_ += is_active(state) ? 0 : 1;
      return entry.values;
    }
    if (!is_active(state)) return entry.values = MetricReader(std::move(plan), dir).finish(state);
    entry.reader = std::make_unique<MetricReader>(std::move(plan), dir);
    entry.round = round_;
    ++readers_;
  }
  entry.reader->advance(SIZE_MAX);
  entry.values = entry.reader->values();
  if (readers_ > most_readers_) {
    entry.reader.reset();
    --readers_;
  }
  return entry.values;
}

void LiveMetrics::forget(TaskId task) {
  const auto entry = entries_.extract(task);
  if (entry && entry.mapped().reader) --readers_;
}

}  // namespace muster

#include "places/pool/backlog.h"

#include <algorithm>
#include <utility>

namespace muster {

int Backlog::rank_of(const Line::Entry& entry) const {
  return forecast_ != nullptr ? forecast_->rank_of(entry.index) : 0;
}

void Backlog::size_up(Line::Entry& entry) const {
  if (forecast_ == nullptr) return;
  JobTask& task = entry.mail.job_task;
  if (const auto time = forecast_->time_of(entry.index)) task.usual_time = time->ample;
  for (Order& order : task.orders)
    order.start.allocation.request.gpu.need = forecast_->gpu_need_of(entry.index);
}

bool Backlog::follow_forecast() {
  if (forecast_ == nullptr ||
      std::exchange(revision_, forecast_->revision()) == forecast_->revision())
    return false;
  for (auto& [key, line] : lines_) {
    for (Line::Entry& entry : line.tasks) size_up(entry);
    std::ranges::sort(line.tasks, {}, [&](const Line::Entry& entry) {
      return std::pair(-rank_of(entry), entry.index);
    });
  }
  return true;
}

void Backlog::add(const Line::Key& key, Line::Entry entry) {
  size_up(entry);
  std::deque<Line::Entry>& tasks = lines_.try_emplace(key, Line{key}).first->second.tasks;
  const auto place = std::ranges::upper_bound(tasks, rank_of(entry), std::greater(),
                                              std::bind_front(&Backlog::rank_of, this));
  tasks.insert(place, std::move(entry));
  ++by_kind_[campaign_.kinds[key.kind].id];
  ++size_;
}

Line::Entry Backlog::pop(Line& line) {
  Line::Entry entry = std::move(line.tasks.front());
  line.tasks.pop_front();
  note_removal(line);
  return entry;
}

bool Backlog::remove(TaskId task) {
  for (auto& [key, line] : lines_) {
    const auto found = std::ranges::find(
        line.tasks, task, [](const Line::Entry& entry) { return entry.mail.job_task.task(); });
    if (found == line.tasks.end()) continue;
    line.tasks.erase(found);
    note_removal(line);
    return true;
  }
  return false;
}

void Backlog::note_removal(const Line& line) {
  const uint64_t kind = campaign_.kinds[line.key.kind].id;
  if (--by_kind_[kind] == 0) by_kind_.erase(kind);
  --size_;
  ++removals_;
}

std::vector<Line*> Backlog::lines() {
  std::erase_if(lines_, [](const auto& entry) { return entry.second.tasks.empty(); });
  std::vector<Line*> all;
  all.reserve(lines_.size());
  for (auto& [key, line] : lines_) all.push_back(&line);
  std::ranges::sort(all, {}, [&](const Line* line) {
    const Kind& kind = campaign_.kinds[line->key.kind];
    const bool feeds_stop = std::ranges::any_of(campaign_.steps, [&](const Step& step) {
      return step.stop && step.stop->judge == kind.step;
    });
    return std::tuple(-int64_t{kind.priority}, !feeds_stop, -rank_of(line->tasks.front()),
                      line->tasks.front().index);
  });
  return all;
}

int64_t Backlog::size_of(const Kind& kind) const {
  const auto found = by_kind_.find(kind.id);
  return found != by_kind_.end() ? found->second : 0;
}

}  // namespace muster

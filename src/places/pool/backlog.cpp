#include "places/pool/backlog.h"

#include <algorithm>

namespace muster {

void Backlog::add(const Line::Key& key, Line::Entry entry) {
  lines_.try_emplace(key, Line{key}).first->second.tasks.push_back(std::move(entry));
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
    return std::tuple(-int64_t{kind.priority}, !feeds_stop, line->tasks.front().index);
  });
  return all;
}

int64_t Backlog::size_of(const Kind& kind) const {
  const auto found = by_kind_.find(kind.id);
  return found != by_kind_.end() ? found->second : 0;
}

}  // namespace muster

#include "search/trials/study_reader.h"

#include <algorithm>

namespace muster::search {

void StudyReader::add(const TaskRecord& task) {
  const auto number = trial_number_in(task.params);
  if (!number || task.removed || task.progress.is_dropped() ||
      std::ranges::count(rule_.steps, task.step) == 0)
    return;
  const auto [place, is_new] = places_.try_emplace(rule_.key_of(task.params), searches_.size());
  if (is_new) searches_.push_back({rule_.split_of(task.params)});
  Gathered& trial = searches_[place->second].trials[*number];
  if (trial.parts.empty()) trial.setting = rule_.setting_of(task.params);

  TrialPart& part = trial.parts.emplace_back(part_for(rule_, task.step, task.params));
  part.task = task.id;
  part.progress = task.progress;
  part.is_stale = task.is_stale();
  if (task.metrics && has_ended(task.progress.state)) part.value = task.metrics->find(rule_.metric);
}

std::vector<Study> StudyReader::studies() const {
  std::vector<Study> all;
  for (const Search& search : searches_) {
    Study& study = all.emplace_back(rule_, search.split);
    for (const auto& [number, trial] : search.trials)
      study.add({number, trial.setting, score_of(trial.parts, rule_.goal)});
  }
  return all;
}

}  // namespace muster::search

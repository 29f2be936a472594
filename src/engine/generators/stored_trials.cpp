#include "engine/generators/stored_trials.h"

#include <algorithm>
#include <map>
#include <set>

namespace muster {

StoredTrials find_trials(const Campaign& campaign, search::TrialSource& source,
                         const ForEachRecord& records) {
  constexpr int64_t kUnnumbered = -1;
  StoredTrials found;
  std::map<std::pair<size_t, Key>, size_t> places;
  records([&](const TaskRecord& task) {
    if (task.step != source.rule().steps.front()) return;
    const Progress& progress = task.progress;
    const bool has_begun =
        progress.serial > 0 || is_active(progress.state) || progress.state == State::kFailed;
    const int64_t number = search::trial_number_in(task.params).value_or(kUnnumbered);
    if (!has_begun && (task.removed || number == kUnnumbered)) return;
    // Also for a trial that the campaign no longer has, since a command may name files by it.
    found.next_number = std::max(found.next_number, number + 1);

    auto draw = source.recall(campaign, task);
    if (!draw) return;
    const auto [place, is_new] =
        places.try_emplace({draw->search, key_of(draw->params)}, found.trials.size());
    if (is_new) found.trials.push_back({std::move(*draw), number});
    StoredTrial& trial = found.trials[place->second];
    trial.has_begun |= has_begun;
    if (trial.number == kUnnumbered) trial.number = number;
  });

  std::set<int64_t> taken;
  for (StoredTrial& trial : found.trials) {
    if (trial.number < 0 || !taken.insert(trial.number).second) trial.number = found.next_number++;
  }
  std::ranges::sort(found.trials, {}, &StoredTrial::number);
  return found;
}

}  // namespace muster

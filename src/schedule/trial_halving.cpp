#include "schedule/trial_halving.h"

#include <algorithm>
#include <cmath>

namespace muster {

int64_t survivors_of(size_t count, const Halving& halving) {
  const double share = static_cast<double>(count) / halving.factor;
  return std::llround(halving.spares_one_more ? std::floor(share) + 1 : std::ceil(share));
}

void TrialHalving::reach(const Seat& seat, size_t rung, double value) {
  std::vector<BySeed>& rungs = trials_[seat.trial].rungs;
  if (rung == rungs.size()) rungs.emplace_back();
  rungs[rung][seat.seed] = value;
}

void TrialHalving::forget(const Seat& seat) {
  Trial& trial = trials_[seat.trial];
  for (BySeed& rung : trial.rungs) rung.erase(seat.seed);
  std::erase_if(trial.rungs, [](const BySeed& rung) { return rung.empty(); });
  trial.rungs_passed = std::min(trial.rungs_passed, trial.rungs.size());
}

std::optional<TrialHalving::Defeat> TrialHalving::judge(int64_t number) {
  Trial& trial = trials_[number];
  if (trial.rungs.empty()) return std::nullopt;
  for (size_t rung = std::min(trial.rungs_passed, trial.rungs.size() - 1);
       rung < trial.rungs.size(); ++rung) {
    if (const auto defeat = judge_at(trial, rung)) return defeat;
  }
  trial.rungs_passed = trial.rungs.size();
  return std::nullopt;
}

std::optional<TrialHalving::Defeat> TrialHalving::judge_at(const Trial& trial, size_t rung) const {
  const BySeed& ours = trial.rungs[rung];
  Defeat defeat{.rung = rung, .rivals = 1};
  int64_t better = 0;
  bool is_last = true;
  for (const auto& [number, other] : trials_) {
    if (&other == &trial || other.rungs.size() <= rung) continue;
    is_last &= other.is_cut;
    bool shares_seed = false;
    double our_sum = 0;
    double their_sum = 0;
    for (const auto& [seed, value] : other.rungs[rung]) {
      if (!ours.contains(seed)) continue;
      shares_seed = true;
      our_sum += ours.at(seed);
      their_sum += value;
    }
    defeat.rivals += shares_seed ? 1 : 0;
    better += is_better(their_sum, our_sum, goal_) ? 1 : 0;
  }
  defeat.survivors = survivors_of(defeat.rivals, halving_);
  if (is_last || better < defeat.survivors) return std::nullopt;
  for (const auto& [seed, value] : ours) defeat.mean += value / static_cast<double>(ours.size());
  return defeat;
}

}  // namespace muster

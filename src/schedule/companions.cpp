#include "schedule/companions.h"

#include <utility>

namespace muster {
namespace {

constexpr size_t kMostKindsBeside = 8;  // Bounds the cost of a decision.

// `steps` and all that they need, directly or not.
std::set<StepIndex> with_needs(std::set<StepIndex> steps, const Campaign& campaign) {
  for (auto step = static_cast<StepIndex>(campaign.steps.size()); step-- > 0;) {
    if (!steps.contains(step)) continue;
    for (const auto& [needed, until] : campaign.steps[step].needs) steps.insert(needed);
  }
  return steps;
}

std::set<StepIndex> companions_of(StepIndex step, const Campaign& campaign) {
  std::set<StepIndex> direct;
  for (StepIndex later = step + 1; later < campaign.steps.size(); ++later) {
    for (const auto& [needed, until] : campaign.steps[later].needs) {
      if (direct.contains(needed) || (needed == step && until == Until::kStarted))
        direct.insert(later);
    }
  }
  if (const auto& rule = campaign.steps[step].stop; rule && rule->judge)
    direct.insert(*rule->judge);
  if (direct.empty()) return direct;
  std::set<StepIndex> all = with_needs(std::move(direct), campaign);
  for (const StepIndex earlier : with_needs({step}, campaign)) all.erase(earlier);
  return all;
}

}  // namespace

Companions::Companions(const Campaign& campaign) : steps_(campaign.steps.size()) {
  for (StepIndex step = 0; step < steps_.size(); ++step) {
    auto& [companions, kinds] = steps_[step];
    companions = companions_of(step, campaign);
    for (KindIndex kind = 0; !companions.empty() && kind < campaign.kinds.size(); ++kind) {
      if (kinds.size() < kMostKindsBeside && companions.contains(campaign.kinds[kind].step))
        kinds.push_back(kind);
    }
  }
}

}  // namespace muster

// For the targets whose campaigns can have a search.
#pragma once

#include "fuzz/harness.h"
#include "model/task_source.h"
#include "search/trials/sequence.h"
#include "search/trials/trial_source.h"

namespace muster::fuzz {

inline void add_some_trials(TaskSource& source, Campaign& campaign) {
  search::TrialSource* trials = source.trials();
  if (trials == nullptr || trials->searches().empty()) return;
  const auto lines = search::encode(trials->rule());
  const auto decoded = search::decode_rule(lines);
  require(decoded && search::encode(*decoded) == lines, "a rule reads back as it was written");

  auto sequence = search::Sequence::random(trials->searches().front().space, 0);
  for (int64_t number = 0; number < 2; ++number) {
    if (const auto setting = sequence.next())
      trials->grow(campaign, trials->spell(0, *setting), number);
  }
}

}  // namespace muster::fuzz

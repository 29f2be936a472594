// Finds a search's trials among the tasks that its run has.
#pragma once

#include <optional>
#include <vector>

#include "search/trials/trial_source.h"

namespace muster {

struct StoredTrial {
  search::Draw draw;
  int64_t number = 0;
  bool has_begun = false;
};

struct StoredTrials {
  std::vector<StoredTrial> trials;  // By number.
  int64_t next_number = 0;
};

// A setting that ran before there was a search gets the next free number. One that has not begun
// counts only if the search has drawn it, and has not given it up since. Throws Error.
StoredTrials find_trials(const Campaign& campaign, search::TrialSource& source,
                         const ForEachRecord& records);

}  // namespace muster

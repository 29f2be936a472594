// How a search stands, in words.
#pragma once

#include <string>

namespace muster {

struct SearchStanding {
  std::string progress;  // "search for model=small: 23 of 60 trials, 2 failed"
  std::string best;      // "best loss 0.21 in trial 7: lr=0.01". Empty while there is none.
};

}  // namespace muster

// Chooses the next setting to try, from how the earlier ones did.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "search/space.h"

namespace muster::search {

struct Trial {
  enum class Fate : uint8_t {
    kRunning,   // Or yet to start.
    kScored,    // `loss` is finite.
    kCutShort,  // Halving has stopped it for doing worse than others. `loss` is its last, or NaN.
    kFailed,    // It crashed, diverged or gave no value.
    kUnknown,   // It was cancelled, which says nothing of its setting.
  };

  // It may lie outside the space as that is now. A category that has been removed is then -1.
  Setting setting;
  Fate fate = Fate::kRunning;
  double loss = 0;        // Less is better.
  double progress = 0;    // Of one that was cut short: how many values it had reported.
  bool is_stale = false;  // It ran another command or code, whose losses may lie on another scale.
};

// A setting that none of `trials` has, or nothing once the space is used up. The same arguments
// give the same setting. `trials` are in the order in which they were drawn.
std::optional<Setting> suggest(const Space& space, std::span<const Trial> trials, uint64_t seed);

// The same without learning: each setting that is left is as likely as the dimensions say.
std::optional<Setting> draw(const Space& space, std::span<const Trial> trials, uint64_t seed);

}  // namespace muster::search

// What becomes of the cards that the user has named, for steps that say nothing of cards.
#pragma once

#include <optional>
#include <string>

#include "model/run_observer.h"

namespace muster {

bool may_want_cards(const Campaign& campaign);

// `devices` is --devices. It could serve no other purpose if no step asks for a card, so then those
// steps see all that it names. CUDA_VISIBLE_DEVICES gives them none, since a cluster or a login
// script may have set that.
bool shows_named_cards(const Campaign& campaign, const std::optional<std::string>& devices);

// Says so, either way, if such a step has tasks to run. `visible` is CUDA_VISIBLE_DEVICES.
void tell_of_named_cards(const Campaign& campaign, const std::optional<std::string>& devices,
                         const std::string& visible, RunObserver& observer);

}  // namespace muster

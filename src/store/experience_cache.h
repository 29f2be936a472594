// What tasks have taken, kept for later runs under $XDG_CACHE_HOME/muster. It has no parameter's
// text, only digests and numbers.
#pragma once

#include <string>
#include <string_view>

#include "schedule/forecast/forecast.h"

namespace muster {

// Neither function throws: without the cache a run merely learns again.
Experience recall_experience(uint64_t number);
void keep_experience(uint64_t number, const Experience& experience);

std::string encode(const Experience& experience);
void add_decoded(std::string_view text, Experience& experience);  // Passes over what is damaged.

}  // namespace muster

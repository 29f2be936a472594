// A search's `start`.
#pragma once

#include <vector>

#include "formats/native/search_space.h"

namespace muster::native {

struct FirstTry {
  search::Setting given;  // As in search::Start.
  search::Setting setting;
  Values values;  // As they were typed.
};

// Completes a start for one search. Gives nothing if it names another, or if `where` rules it out
// there. Throws Mistake for a name or a value that the search does not have.
std::optional<FirstTry> complete_start(const SearchSpec::Start& start, const SearchOutline& search,
                                       const Values& split, const search::Space& space);

}  // namespace muster::native

// Conditions on the tags of a run, as in tag="gpu+!debug".
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace muster::jube {

using Tags = std::set<std::string, std::less<>>;

// From the tightest binding: `!` not, `+` and, `^` either, `|` or `,` or. An empty condition holds.
// Throws Error.
bool holds(std::string_view condition, const Tags& tags);

}  // namespace muster::jube

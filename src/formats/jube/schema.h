// Which attributes and children each of JUBE's elements has.
#pragma once

#include <string_view>

#include "formats/jube/element.h"

namespace muster::jube {

bool is_child_of(std::string_view parent, std::string_view child);
bool is_set(std::string_view element);  // A parameterset, fileset, substituteset or patternset.

// Warns of the attributes and elements that JUBE does not know, and removes them.
void drop_unknown(Element& element, Diagnostics& diagnostics);

}  // namespace muster::jube

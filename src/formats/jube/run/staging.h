// What comes before a workpackage's commands: its folder and links, its file sets, and then its
// substitute sets.
#pragma once

#include <functional>
#include <vector>

#include "formats/jube/run/shell.h"
#include "formats/jube/workpackage.h"

namespace muster::jube {

// The list is the same at every call. An action that was cut short, or whose end was not recorded,
// can be done again. The arguments must outlive the actions, which throw Error.
std::vector<std::function<void()>> staging_actions(const Context& context,
                                                   const Workpackage& workpackage,
                                                   const std::vector<Workpackage>& parents,
                                                   Shell& shell);

}  // namespace muster::jube

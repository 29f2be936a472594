#pragma once

#include <string>

#include "view/text/style.h"

namespace muster {

// Indented lines with the end of a task's stderr, or of its stdout if that is empty, and the log's
// path. Empty if the task has no logs.
std::string failure_details(const std::string& dir, const Style& style);

}  // namespace muster

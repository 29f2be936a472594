#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "view/text/style.h"

namespace muster {

struct TailLimits {
  int64_t bytes = 0;
  size_t lines = 0;
  size_t width = 0;
};

// The last lines of a log that are not blank, as a terminal would show them, and without secrets.
std::vector<std::string> shown_tail(const std::string& path, const TailLimits& limits);

// Indented lines with the end of a task's stderr, or of its stdout if that is empty, and the log's
// path. Empty if the task has no logs.
std::string failure_details(const std::string& dir, const Style& style);

}  // namespace muster

// Finds the last lines of a log, as a terminal would show them.
#pragma once

#include <cstdint>
#include <vector>

namespace muster {

struct LogRange {
  int64_t begin = 0;
  int64_t end = 0;
};

// The parts of the file's first `size` bytes that make its last `lines` lines, in order. Of a line
// that is drawn over after carriage returns, as a progress bar is, that is only the last drawing.
std::vector<LogRange> last_lines_of(int fd, int64_t size, int64_t lines);

}  // namespace muster

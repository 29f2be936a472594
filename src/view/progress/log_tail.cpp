#include "view/progress/log_tail.h"

#include <algorithm>
#include <string>

#include "os/file.h"

namespace muster {
namespace {

constexpr int64_t kTailChunk = 64 << 10;

// Takes a log's bytes from the last to the first.
class TailFinder {
 public:
  TailFinder(int64_t size, int64_t lines) : size_(size), lines_(lines) {}

  // Gives false once the byte is before the lines that are wanted.
  bool take(int64_t offset, char byte) {
    if (byte == '\n') {
      // The line end that closes the last line does not begin another.
      if (offset + 1 < size_ && --lines_ == 0) return false;
      has_text_ = is_drawn_over_ = false;
    } else if (byte == '\r') {
      is_drawn_over_ |= has_text_;
    } else {
      has_text_ = true;
    }
    if (is_drawn_over_) return true;
    if (ranges_.empty() || ranges_.back().begin != offset + 1) ranges_.push_back({0, offset + 1});
    ranges_.back().begin = offset;
    return true;
  }

  std::vector<LogRange> ranges() const { return {ranges_.rbegin(), ranges_.rend()}; }
  // Whether the rest of the only line still wanted is drawn over, and need not be read.
  bool has_all() const { return lines_ == 0 || (lines_ == 1 && is_drawn_over_); }

 private:
  int64_t size_;
  int64_t lines_;
  bool has_text_ = false;  // Later in this line.
  bool is_drawn_over_ = false;
  std::vector<LogRange> ranges_;
};

}  // namespace

std::vector<LogRange> last_lines_of(int fd, int64_t size, int64_t lines) {
  TailFinder finder(size, lines);
  for (int64_t end = size; end > 0 && !finder.has_all(); end -= kTailChunk) {
    const int64_t from = std::max<int64_t>(end - kTailChunk, 0);
    const std::string chunk = os::read_at(fd, from, end - from);
    for (int64_t at = std::ssize(chunk) - 1; at >= 0 && finder.take(from + at, chunk[at]);) --at;
  }
  return finder.ranges();
}

}  // namespace muster

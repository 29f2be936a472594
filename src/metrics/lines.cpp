#include "metrics/lines.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::metrics {
namespace {

constexpr size_t kSliceBytes = 64 << 10;  // Stays in the cache while each pattern goes over it.
constexpr char kEscape = '\x1b';

constexpr bool ends_line(char c) { return c == '\n' || c == '\r' || c == '\b'; }

// The length of the terminal code that `text` starts with. A code never includes a line end.
size_t length_of_code(std::string_view text) {
  size_t length = 1;
  const auto skip = [&](char low, char high) {
    const bool fits = length < text.size() && text[length] >= low && text[length] <= high;
    length += fits ? 1 : 0;
    return fits;
  };
  if (skip(']', ']')) {  // A window title or a link, up to a bell or the next code.
    length = std::min(text.find_first_of("\a\x1b\n\r\b", length), text.size());
    skip('\a', '\a');
    return length;
  }
  const char last_parameter = skip('[', '[') ? '?' : '/';
  while (skip(' ', last_parameter)) {
  }
  skip('0', '~');
  return length;
}

}  // namespace

std::string_view LineAssembler::take(std::string_view& bytes) {
  const std::string_view slice =
      bytes.substr(0, std::min(kSliceBytes, longest_line_ - unfinished_.size()));
  bytes.remove_prefix(slice.size());
  lines_.clear();
  const size_t complete = slice.rend() - std::find_if(slice.rbegin(), slice.rend(), ends_line);
  if (complete > 0) {
    lines_.swap(unfinished_);
    lines_ += slice.substr(0, complete);
  }
  unfinished_ += slice.substr(complete);
  broke_line_ = unfinished_.size() == longest_line_;
  if (broke_line_) break_long_line();
  return clean_lines();
}

std::string_view LineAssembler::finish() {
  lines_.swap(unfinished_);
  unfinished_.clear();
  if (lines_.empty()) return {};
  lines_ += '\n';
  return clean_lines();
}

void LineAssembler::break_long_line() {
  const size_t space = unfinished_.find_last_of(" \t");
  if (space != kNowhere) lines_.assign(unfinished_, 0, space) += '\n';
  unfinished_.erase(0, space == kNowhere ? longest_line_ / 2 : space + 1);
}

std::string_view LineAssembler::clean_lines() {
  if (lines_.empty()) return {};
  const auto has = [&](char c) { return lines_.find(c) != kNowhere; };
  if (previous_ != '\r' && previous_ != '\b' && !has('\r') && !has('\b') && !has(kEscape)) {
    return lines_;
  }
  char* kept = lines_.data();
  char previous = previous_;
  for (std::string_view rest = lines_; !rest.empty();) {
    const char c = rest[0];
    rest.remove_prefix(c == kEscape ? length_of_code(rest) : 1);
    if (c == kEscape) continue;
    if (!ends_line(c)) {
      *kept++ = c;
    } else if (previous != '\r' && previous != '\b') {
      *kept++ = '\n';
    }
    previous = c;
  }
  previous_ = previous;
  return {lines_.data(), kept};
}

}  // namespace muster::metrics

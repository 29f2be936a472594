#include "view/progress/failure.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/printed_secrets.h"
#include "probe/provenance/secrets.h"

namespace muster {
namespace {

constexpr TailLimits kFailureTail{.bytes = 16 << 10, .lines = 8, .width = 300};

// What a terminal would be left showing: a progress bar's last state, and no colour codes.
std::string as_shown(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\r') + 1);
  std::string shown;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at).starts_with("\x1b[")) {
      at = std::min(line.find_first_not_of("0123456789;?", at + 2), line.size());
    } else {
      shown += line[at] == '\t' ? ' ' : line[at];
    }
  }
  return printable(shown);
}

}  // namespace

std::vector<std::string> shown_tail(const std::string& path, const TailLimits& limits) {
  std::string tail = os::read_tail(path, limits.bytes);
  for (const Secret& secret : printed_secrets(path))
    tail = replace_all(std::move(tail), secret.value, kHidden);
  std::vector<std::string> lines;
  const std::vector<std::string_view> all = split(tail, '\n');
  for (auto line = all.rbegin(); line != all.rend() && lines.size() < limits.lines; ++line) {
    if (!trim(*line).empty())
      lines.push_back(ellipsize(as_shown(text_without_keys(std::string(*line))), limits.width));
  }
  std::ranges::reverse(lines);
  return lines;
}

std::string failure_details(const std::string& dir, const Style& style) {
  std::string log = dir + "/stderr.log";
  if (!os::exists(log)) return "";
  std::vector<std::string> lines = shown_tail(log, kFailureTail);
  if (lines.empty()) {
    lines = shown_tail(dir + "/stdout.log", kFailureTail);
    if (!lines.empty()) log = dir + "/stdout.log";
  }
  std::string text;
  for (const std::string& line : lines) {
    text += fmt::format("    {} {}\n", style.paint(Ink::kDim, "|"), line);
  }
  return text + fmt::format("    log: {}{}\n", printable(os::short_path(log)),
                            lines.empty() ? " (empty)" : "");
}

}  // namespace muster

#include "view/text/style.h"

#include <array>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/terminal.h"

namespace muster {
namespace {

std::string message_lines(const std::string& heading, std::string_view message,
                          std::string_view hint) {
  std::string text = fmt::format("{} {}\n", heading, printable(message));
  if (!hint.empty()) text += fmt::format("hint: {}\n", printable(hint));
  return text;
}

}  // namespace

Ink ink_of(State state) {
  if (has_succeeded(state)) return Ink::kGreen;
  if (is_active(state)) return Ink::kCyan;
  if (state == State::kFailed) return Ink::kRed;
  return state == State::kPending ? Ink::kPlain : Ink::kYellow;
}

Style Style::of(int fd) {
  return {os::wants_colour(fd), os::is_terminal(fd) ? os::terminal_size(fd).columns : SIZE_MAX};
}

std::string Style::paint(Ink ink, std::string_view text) const {
  constexpr std::array kCodes = {0, 1, 2, 31, 32, 33, 36};
  if (!colour || ink == Ink::kPlain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(ink)], text);
}

std::string Style::error(std::string_view message, std::string_view hint) const {
  return message_lines(paint(Ink::kRed, "error:"), message, hint);
}

std::string Style::warning(std::string_view message, std::string_view hint) const {
  return message_lines(paint(Ink::kYellow, "warning:"), message, hint);
}

std::string whole_seconds(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(std::max(duration, Duration()));
  return seconds.count() < 60 ? fmt::format("{}s", seconds.count()) : format_duration(seconds);
}

std::string format_metric(double value) {
  if (std::isnan(value)) return "nan";
  const bool is_whole = value == std::floor(value) && std::abs(value) < 1e15;
  return is_whole ? fmt::format("{:.0f}", value) : fmt::format("{:.6g}", value);
}

std::string format_metrics(const std::vector<MetricValue>& metrics) {
  constexpr size_t kMostShown = 4;
  const bool is_shortened = metrics.size() > kMostShown + 2;
  std::vector<std::string> parts;
  for (const MetricValue& metric :
       std::span(metrics).first(is_shortened ? kMostShown : metrics.size()))
    parts.push_back(metric.name + "=" + format_metric(metric.value));
  if (is_shortened) parts.push_back(fmt::format("and {} more", metrics.size() - kMostShown));
  return join(parts, " ");
}

std::string format_counts(const StateCounts& counts, const Style& style) {
  std::vector<std::string> parts;
  for (const State state : kStatesAsShown) {
    if (counts[state] == 0) continue;
    parts.push_back(style.paint(ink_of(state),
                                fmt::format("{} {}", with_commas(counts[state]), name_of(state))));
  }
  return parts.empty() ? "no tasks" : join(parts, ", ");
}

std::string progress_bar(const StateCounts& counts, size_t width, const Style& style) {
  struct Stretch {
    int64_t tasks;
    char mark;
    Ink ink;
  };
  const int64_t succeeded = counts[State::kDone] + counts[State::kStopped];
  const std::array<Stretch, 4> stretches = {{{succeeded, '#', Ink::kGreen},
                                             {counts.ended() - succeeded, 'x', Ink::kRed},
                                             {counts[State::kRunning], '>', Ink::kCyan},
                                             {INT32_MAX, '.', Ink::kDim}}};
  const int64_t total = std::max<int64_t>(counts.total(), 1);
  std::string bar = "[";
  int64_t tasks = 0;
  size_t drawn = 0;
  for (const Stretch& stretch : stretches) {
    tasks = std::min(tasks + stretch.tasks, total);
    const size_t end = width * tasks / total;
    bar += style.paint(stretch.ink, std::string(end - drawn, stretch.mark));
    drawn = end;
  }
  return bar + "]";
}

}  // namespace muster

#include "view/progress/dashboard.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/events.h"
#include "view/progress/gpu_bars.h"

namespace muster {

std::string Dashboard::render(const Board& board, size_t height, const Style& style) const {
  StateCounts expected = counts;
  expected[State::kPending] += tasks_to_come;
  std::string clock =
      fmt::format("{}/{}", with_commas(counts.ended()), with_commas(expected.total()));
  if (elapsed) clock += "  " + whole_seconds(*elapsed);
  if (left) clock += fmt::format("{} about {} left", elapsed ? "," : " ", whole_seconds(*left));
  if (style.width < 36 || height < 5) return ellipsize(clock, style.width) + "\n";

  const auto line = [&](const std::string& text) {
    return text.empty() ? "" : ellipsize(printable(text), style.width) + "\n";
  };
  std::string text = line(title);
  if (const size_t room = style.width - std::min(style.width, clock.size() + 3); room >= 5) {
    text += progress_bar(expected, std::min<size_t>(room, 30), style) + " " + clock + "\n";
  } else {
    text += line(clock);
  }
  const std::string plain_counts = format_counts(counts, Style());
  text +=
      plain_counts.size() <= style.width ? format_counts(counts, style) + "\n" : line(plain_counts);
  text += gpu_bars(cards, std::min<size_t>(height / 5, 4), style);
  std::vector<std::string> standings = lines_of(searches);
  standings.resize(std::min(standings.size(), (height - 1) / 3));
  for (const std::string& standing : standings) text += line(standing);

  const size_t above = std::ranges::count(text, '\n');
  const bool has_room = quiet.empty() || above + 2 <= height;
  const std::string foot = line(quiet) + (has_room ? line(footnote) : "");
  const size_t used = above + std::ranges::count(foot, '\n');
  return text + board.render(height - std::min(height, used), os::wall_clock(), style) + foot;
}

std::vector<std::string> lines_of(const std::vector<SearchStanding>& searches) {
  std::vector<std::string> lines;
  for (const auto& [progress, best] : searches) {
    lines.push_back(progress);
    if (!best.empty()) lines.push_back("  " + best);
  }
  return lines;
}

std::optional<Duration> time_until(std::optional<Timestamp> expected_end) {
  if (!expected_end) return std::nullopt;
  return std::max(std::chrono::ceil<std::chrono::seconds>(*expected_end - os::wall_clock()),
                  std::chrono::seconds(1));
}

}  // namespace muster

// One frame of a live view, for `muster run` and `muster status --watch` alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/search_standing.h"
#include "view/progress/board.h"

namespace muster {

struct Dashboard {
  std::string title;  // May be empty.
  StateCounts counts;
  std::optional<Duration> elapsed;
  std::optional<Duration> left;
  std::vector<Card> cards;
  std::vector<SearchStanding> searches;
  int64_t tasks_to_come = 0;  // Of trials that are yet to be drawn.
  std::string quiet;          // From QuietTasks.
  std::string footnote;       // A remark, such as why tasks wait. May be empty.

  // Whole lines: at most `height` of them, and none wider than the style allows.
  std::string render(const Board& board, size_t height, const Style& style) const;
};

// Two lines for each search, or one while it has no best trial.
std::vector<std::string> lines_of(const std::vector<SearchStanding>& searches);

// In whole seconds, and at least one.
std::optional<Duration> time_until(std::optional<Timestamp> expected_end);

}  // namespace muster

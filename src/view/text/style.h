// How things look in text.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/progress.h"
#include "model/task_record.h"

namespace muster {

enum class Ink { kPlain, kBold, kDim, kRed, kGreen, kYellow, kCyan };

Ink ink_of(State state);

inline constexpr std::array kStatesAsShown = {State::kDone,    State::kStopped,   State::kFailed,
                                              State::kSkipped, State::kCancelled, State::kRunning,
                                              State::kQueued,  State::kPending};

struct Style {
  bool colour = false;
  size_t width = SIZE_MAX;  // Lines are cut only for a terminal.

  static Style of(int fd);

  std::string paint(Ink ink, std::string_view text) const;

  // "error: MESSAGE" or "warning: MESSAGE", and perhaps "hint: HINT", as whole lines.
  std::string error(std::string_view message, std::string_view hint) const;
  std::string warning(std::string_view message, std::string_view hint) const;
};

std::string whole_seconds(Duration duration);                         // For a clock that ticks.
std::string format_metric(double value);                              // Six significant digits.
std::string format_metrics(const std::vector<MetricValue>& metrics);  // "loss=0.31 top1=91.2"

// "12 done, 1 failed, 30 pending"
std::string format_counts(const StateCounts& counts, const Style& style);

// A bar of `width` columns that shows the shares of the states.
std::string progress_bar(const StateCounts& counts, size_t width, const Style& style);

}  // namespace muster

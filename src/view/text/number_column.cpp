#include "view/text/number_column.h"

#include <algorithm>

#include <fmt/core.h>

#include "view/text/style.h"

namespace muster {
namespace {

constexpr int kMostDecimals = 8;
constexpr double kLargestInFull = 1e15;

// The decimals that show `number` exactly, or one more than kMostDecimals if it needs more.
int exact_decimals_of(double number) {
  int decimals = 0;
  for (double scale = 1; decimals <= kMostDecimals; scale *= 10, ++decimals) {
    if (std::round(number * scale) / scale == number) break;
  }
  return decimals;
}

int decimals_to_show(int digits, double magnitude) {
  return std::max(digits - 1 - static_cast<int>(std::floor(std::log10(magnitude))), 0);
}

}  // namespace

void NumberColumn::add(double number) {
  if (!std::isfinite(number) || number == 0) return;
  smallest_ = std::min(smallest_, std::abs(number));
  largest_ = std::max(largest_, std::abs(number));
  exact_decimals_ = std::max(exact_decimals_, exact_decimals_of(number));
}

void NumberColumn::add_spread(double spread) {
  if (!std::isfinite(spread) || spread == 0) return;
  largest_spread_ = std::max(largest_spread_, spread);
  exact_decimals_ = std::max(exact_decimals_, exact_decimals_of(spread));
}

std::string NumberColumn::format(double number) const {
  if (!std::isfinite(number) || largest_ == 0) return format_metric(number);
  const int for_spread =
      largest_spread_ > 0 ? std::min(decimals_to_show(2, largest_spread_), kMostDecimals) : 0;
  const int decimals =
      std::min(exact_decimals_, std::max({decimals_to_show(digits_, largest_),
                                          decimals_to_show(digits_ - 2, smallest_), for_spread}));
  if (decimals > kMostDecimals || largest_ >= kLargestInFull) return fmt::format("{:.3e}", number);
  return fmt::format("{:.{}f}", number, decimals);
}

}  // namespace muster

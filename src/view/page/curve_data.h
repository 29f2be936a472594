// One task's curves, in the form in which a page's script draws them.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "text/json.h"
#include "view/page/curves.h"

namespace muster::page {

// Names a chart by its series, and by the one that it is plotted against if that was chosen.
std::string chart_key(const std::string& y, const std::string& x = {});

// Neighbouring values of a curve. Those that are not finite are left out.
struct Stretch {
  double x = 0;
  double mean = NAN;
  double low = NAN;
  double high = NAN;
  bool is_whole = true;  // None was left out.
};

// At most `most` stretches, and at least three. The first and the last value keep one to
// themselves.
std::vector<Stretch> stretches_of(std::span<const charts::Point> points, size_t most);

struct CurveWish {
  std::vector<std::string> charts;  // By chart_key().
  size_t most_points = 400;
  bool prefers_epochs = false;  // To steps, where a task has logged both.
  // The part of the x axis. The nearest value on either side is included.
  double from = -HUGE_VAL;
  double to = HUGE_VAL;
};

// Writes an object with an entry for each of the charts for which the task has values. An entry has
// the name of its `axis`, and the arrays `x` and `y`. Where values were taken together, it also has
// `low` and `high`, and `hasGaps` if some of those were not finite.
void write_curves(JsonWriter& json, const Curves& curves, bool has_succeeded,
                  const CurveWish& wish);

}  // namespace muster::page

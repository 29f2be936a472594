// A task's series, and the mean of several.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "view/charts/charts.h"

namespace muster::page {

// Every `stride`-th of the values that a task printed or logged.
struct Curve {
  static constexpr size_t kMostValues = 1 << 16;

  std::vector<double> values;
  size_t stride = 1;
  std::vector<double> xs;  // For each value, if the log has steps and they never go back.
  std::string axis;        // What they count: "step" or "epoch".
};

using Curves = std::map<std::string, Curve>;  // By the name of the series.

inline constexpr std::string_view kOrderAxis = "values printed";  // For a curve without steps.

// A Curve of about `most` of `values`, with a greater stride if need be.
Curve bounded_curve(std::span<const double> values, size_t stride, std::span<const double> xs = {},
                    size_t most = Curve::kMostValues);

// Whether `counter` rises, and was printed as often as `curve`. A task that has not succeeded may
// have stopped between the two.
bool keeps_step(const Curve& counter, const Curve& curve, bool has_succeeded);

struct CurvePair {
  const Curve* y = nullptr;
  const Curve* x = nullptr;  // Another series of the task to go by, such as its epochs.
};

// In both, a point is the mean over the curves that reach that far.

// Takes the values in their order.
std::vector<charts::Point> mean_in_order(std::span<const CurvePair> curves);
// For curves that have `xs`. Has the steps of the longest, between which the others are
// interpolated.
std::vector<charts::Point> mean_by_step(std::span<const CurvePair> curves);

}  // namespace muster::page

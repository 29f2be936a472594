// A Gaussian process over losses, on the scale on which they are easiest to predict.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/gaussian_process.h"

namespace muster::search {

// A rising function of the loss, which spreads good losses and presses bad ones together.
struct Warp {
  enum class Shape : uint8_t { kStraight, kLogarithmic, kBounded };

  Shape shape = Shape::kStraight;
  double least = 0;  // The best loss, which becomes 0. Only kStraight takes a better one.
  double knee = 1;   // How far above that the curve begins to bend.

  double apply(double loss) const;
  double undo(double warped) const;  // Infinite beyond the bound of kBounded.
};

// From the straight one, for smooth losses, to those for losses that explode. `losses` must not all
// be the same.
std::vector<Warp> warps_for(const std::vector<double>& losses);

struct FitEffort {
  size_t points;  // The kernel is fitted to this many at most. The process then sees all.
  int steps;
};

struct LossModel {
  Warp warp;
  GaussianProcess process;  // Of the warped losses.
};

// Takes the one of `warps` under which the losses are most likely.
LossModel fit_loss_model(std::span<const Axis> axes, const std::vector<Point>& points,
                         const std::vector<double>& losses, std::span<const Warp> warps,
                         FitEffort effort);

}  // namespace muster::search

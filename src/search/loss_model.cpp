#include "search/loss_model.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "search/thinning.h"

namespace muster::search {
namespace {

using Shape = Warp::Shape;

constexpr double kWarpBound = 2;
constexpr double kMostKnees = 1e100;  // Its square must still be a number.
constexpr size_t kSlopeWindow = 5;    // Of distinct losses, to either side.

std::vector<double> distinct(std::vector<double> losses) {
  std::ranges::sort(losses);
  losses.erase(std::unique(losses.begin(), losses.end()), losses.end());
  return losses;
}

std::vector<double> warped(const Warp& warp, std::vector<double> losses) {
  for (double& loss : losses) loss = warp.apply(loss);
  return losses;
}

// Slopes are taken between nearby losses. With the exact ones, a sharp knee would win just for
// being steep at the best loss, and the more so the more trials share that loss.
double log_jacobian(const Warp& warp, const std::vector<double>& losses) {
  const std::vector<double> levels = distinct(losses);
  double sum = 0;
  for (const double loss : losses) {
    const size_t place = std::ranges::lower_bound(levels, loss) - levels.begin();
    const double below = levels[place - std::min(place, kSlopeWindow)];
    const double above = levels[std::min(place + kSlopeWindow, levels.size() - 1)];
    sum += std::log(warp.apply(above) - warp.apply(below) + std::numeric_limits<double>::min());
  }
  // One degree of freedom goes to the process's mean.
  return sum - sum / static_cast<double>(losses.size());
}

}  // namespace

double Warp::apply(double loss) const {
  const double knees = std::min((loss - least) / knee, kMostKnees);
  if (shape == Shape::kStraight) return knees;
  const double logarithm = std::log1p(knees);
  return shape == Shape::kLogarithmic ? logarithm : logarithm / (1 + logarithm / kWarpBound);
}

double Warp::undo(double warped) const {
  if (shape == Shape::kStraight) return least + knee * warped;
  if (shape == Shape::kLogarithmic) return least + knee * std::expm1(warped);
  if (warped >= kWarpBound) return std::numeric_limits<double>::infinity();
  return least + knee * std::expm1(warped / (1 - warped / kWarpBound));
}

std::vector<Warp> warps_for(const std::vector<double>& losses) {
  const std::vector<double> levels = distinct(losses);
  const double least = levels.front();
  const double median = levels[levels.size() / 2] - least;
  const double quartile = levels[std::max<size_t>(levels.size() / 4, 1)] - least;
  return {{Shape::kStraight, least, median},         {Shape::kLogarithmic, least, median * 3},
          {Shape::kLogarithmic, least, median / 2},  {Shape::kLogarithmic, least, median / 10},
          {Shape::kLogarithmic, least, median / 50}, {Shape::kBounded, least, median},
          {Shape::kBounded, least, quartile}};
}

LossModel fit_loss_model(std::span<const Axis> axes, const std::vector<Point>& points,
                         const std::vector<double>& losses, std::span<const Warp> warps,
                         FitEffort effort) {
  const std::vector<double> some_losses = thinned(losses, effort.points);
  std::vector<Targets> scales;
  scales.reserve(warps.size());
  for (const Warp& warp : warps) {
    scales.push_back({warped(warp, some_losses), log_jacobian(warp, some_losses)});
  }
  const KernelFit fit = fit_kernel(axes, thinned(points, effort.points), scales, effort.steps);
  const Warp& warp = warps[fit.scale];
  return {warp, GaussianProcess(axes, fit.kernel, points, warped(warp, losses))};
}

}  // namespace muster::search

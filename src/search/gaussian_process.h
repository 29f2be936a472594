// Gaussian-process regression over ordered axes and categories.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "search/point.h"

namespace muster::search {

// How alike the values at two points are, in units of the process's variance. It has three parts:
// a Matérn 5/2 kernel over all axes; a sum of kernels over one axis each, which carries what is
// learned of one parameter over to distant settings; and a bowl around the middle of the space.
struct Kernel {
  std::vector<double> relevance;  // For each axis, one over its squared length scale.
  double additive_share = 0;      // The rest is the Matérn kernel's.
  double additive_relevance = 1;  // A factor on `relevance`, for the kernels over one axis.
  double bowl = 0;                // The variance of its depth.
  double noise = 0;
};

// The observed values on one of several scales.
struct Targets {
  std::vector<double> values;
  double log_jacobian = 0;  // Of the way to this scale, so that likelihoods can be compared.
};

struct KernelFit {
  Kernel kernel;
  size_t scale = 0;  // The one of the given scales on which the values are most likely.
};

// The most probable kernel, as far as `most_steps` find it. A step's time is cubic in the points,
// of which there must be two or more.
KernelFit fit_kernel(std::span<const Axis> axes, std::span<const Point> points,
                     std::span<const Targets> scales, int most_steps);

struct Belief {
  double mean = 0;
  double deviation = 0;  // Without the noise.
};

class GaussianProcess {
 public:
  // Estimates the process's mean and variance from `values`.
  GaussianProcess(std::span<const Axis> axes, const Kernel& kernel, std::span<const Point> points,
                  std::span<const double> values);
  GaussianProcess(GaussianProcess&&) noexcept;
  GaussianProcess& operator=(GaussianProcess&&) noexcept;
  ~GaussianProcess();

  // Adds values that were not observed, with this share of the usual noise. They leave the
  // estimates of the mean and the variance alone.
  void assume(std::span<const Point> points, std::span<const double> values, double noise_share);

  std::vector<Belief> beliefs(std::span<const Point> points) const;
  std::vector<double> means(std::span<const Point> points) const;  // Quicker than beliefs().
  double noise() const;                                            // As a standard deviation.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::search

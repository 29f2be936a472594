#include "search/gaussian_process.h"

#include <cmath>
#include <limits>

#define EIGEN_MPL2_ONLY
#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "search/minimise.h"

namespace muster::search {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::Lower;
using Eigen::MatrixXd;
using Eigen::Upper;
using Eigen::VectorXd;

// Squared distances, where an ordered axis is 1 long.
constexpr double kCategoryGap = 0.3;
constexpr double kInactiveGap = 0.1;  // From the middle of an axis to not being on it.

constexpr double kLeastNoise = 1e-8;  // Keeps the covariance matrix positive definite.
constexpr double kLeastVariance = 1e-12;
constexpr double kFitTolerance = 0.05;  // In the logarithm of the probability.
constexpr double kFirstLogNoise = -4;  // From less noise, a fit is slow to find that there is more.

// Normal priors, on the logarithm of each part of a kernel and on the logit of the share.
struct Prior {
  double mean;
  double deviation;
};
constexpr Prior kSharePrior{0, 1.5};
constexpr Prior kAdditiveRelevancePrior{1, 1};
constexpr Prior kBowlPrior{-2.3, 2};
constexpr Prior kNoisePrior{-8, 3};
constexpr Prior kTotalRelevancePrior{2.9, 1.5};  // A typical axis's, times the number of axes.
constexpr double kRelevanceSpread = 2.2;         // Of one axis around the typical one.

// The places of a fit's unknowns. The relevances follow.
enum Unknown : uint8_t { kShare, kAdditiveRelevance, kBowl, kNoise, kRelevances };

Kernel kernel_of(std::span<const double> unknowns) {
  Kernel kernel{.additive_share = 1 / (1 + std::exp(-unknowns[kShare])),
                .additive_relevance = std::exp(unknowns[kAdditiveRelevance]),
                .bowl = std::exp(unknowns[kBowl]),
                .noise = std::exp(unknowns[kNoise]) + kLeastNoise};
  for (const double logarithm : unknowns.subspan(kRelevances)) {
    kernel.relevance.push_back(std::exp(logarithm));
  }
  return kernel;
}

double typical_log_relevance(size_t axes) {
  return kTotalRelevancePrior.mean - std::log(static_cast<double>(axes));
}

// Minus the logarithm of the prior density. Adds its gradient to `gradient`.
double prior_cost(std::span<const double> unknowns, std::span<double> gradient) {
  double cost = 0;
  const auto charge = [&](double value, Prior prior) {
    const double z = (value - prior.mean) / prior.deviation;
    cost += z * z / 2;
    return z / prior.deviation;
  };
  gradient[kShare] += charge(unknowns[kShare], kSharePrior);
  gradient[kAdditiveRelevance] += charge(unknowns[kAdditiveRelevance], kAdditiveRelevancePrior);
  gradient[kBowl] += charge(unknowns[kBowl], kBowlPrior);
  gradient[kNoise] += charge(unknowns[kNoise], kNoisePrior);

  const std::span<const double> relevances = unknowns.subspan(kRelevances);
  const auto axes = static_cast<double>(relevances.size());
  double mean = 0;
  for (const double relevance : relevances) mean += relevance / axes;
  const double leeway =
      std::hypot(kTotalRelevancePrior.deviation, kRelevanceSpread / std::sqrt(axes));
  const double pull = charge(mean, {typical_log_relevance(relevances.size()), leeway}) / axes;
  for (size_t axis = 0; axis < relevances.size(); ++axis) {
    gradient[kRelevances + axis] += pull + charge(relevances[axis], {mean, kRelevanceSpread});
  }
  return cost;
}

// Points with a column for each axis, so that the work on many of them is vectorised.
class Cloud {
 public:
  Cloud(std::span<const Axis> axes, std::span<const Point> points)
      : axes_(axes),
        places_(std::ssize(points), std::ssize(axes)),
        inactive_(places_.rows(), places_.cols()),
        bowl_(VectorXd::Zero(places_.rows())) {
    // For uniform points, the bowl then has the mean 0 and the variance 1.
    const double bowl_scale = std::sqrt(180.0 / static_cast<double>(axes.size()));
    for (Index row = 0; row < size(); ++row) {
      for (Index axis = 0; axis < places_.cols(); ++axis) {
        const double place = points[row][axis];
        const bool is_inactive = std::isnan(place);
        places_(row, axis) = is_inactive ? 0.5 : place;
        inactive_(row, axis) = is_inactive ? 1 : 0;
        if (is_inactive || axes[axis] == Axis::kCategory) continue;
        bowl_[row] += bowl_scale * ((place - 0.5) * (place - 0.5) - 1.0 / 12);
      }
    }
  }

  Index size() const { return places_.rows(); }
  const VectorXd& bowl() const { return bowl_; }

  // Fills `gaps` with the squared distances along one axis, from the last of these points to one
  // point of `other`.
  void measure(Index axis, const Cloud& other, Index row, Eigen::Ref<ArrayXd> gaps) const {
    const auto squares = (places_.col(axis).tail(gaps.size()) - other.places_(row, axis)).square();
    if (axes_[axis] == Axis::kCategory) {
      gaps = (4 * squares).min(1.0) * kCategoryGap;  // Inactive, at 0.5, is one more category.
    } else {
      const auto change = inactive_.col(axis).tail(gaps.size()) - other.inactive_(row, axis);
      gaps = squares + kInactiveGap * change.square();
    }
  }

 private:
  std::span<const Axis> axes_;
  ArrayXXd places_;
  ArrayXXd inactive_;
  VectorXd bowl_;
};

// Without the noise.
MatrixXd covariances(const Kernel& kernel, const Cloud& rows, const Cloud& columns) {
  MatrixXd result = kernel.bowl * rows.bowl() * columns.bowl().transpose();
  const Index axes = std::ssize(kernel.relevance);
  ArrayXd gaps(rows.size());
  ArrayXd reach(rows.size());
  ArrayXd additive(rows.size());
  for (Index column = 0; column < columns.size(); ++column) {
    reach.setZero();
    additive.setZero();
    for (Index axis = 0; axis < axes; ++axis) {
      rows.measure(axis, columns, column, gaps);
      reach += kernel.relevance[axis] * gaps;
      additive += (1 + kernel.additive_relevance * kernel.relevance[axis] * gaps).inverse();
    }
    reach = (5 * reach).sqrt();
    result.col(column).array() +=
        (1 - kernel.additive_share) * (1 + reach + reach.square() * (1.0 / 3)) * (-reach).exp() +
        kernel.additive_share / static_cast<double>(axes) * additive;
  }
  return result;
}

// Minus the logarithm of the targets' likelihood, summed over their scales, with the process's mean
// and variance integrated out. Arrays over pairs of points run down the columns below the diagonal.
class Likelihood {
 public:
  Likelihood(std::span<const Axis> axes, std::span<const Point> points,
             std::span<const Targets> scales)
      : cloud_(axes, points),
        size_(cloud_.size()),
        targets_(size_, std::ssize(scales)),
        log_jacobians_(std::ssize(scales)),
        gaps_(size_ * (size_ - 1) / 2, std::ssize(axes)),
        one_axis_(gaps_.rows(), gaps_.cols()),
        factor_(size_, size_),
        slopes_(size_, size_) {
    for (Index scale = 0; scale < targets_.cols(); ++scale) {
      targets_.col(scale) = VectorXd::Map(scales[scale].values.data(), size_);
      log_jacobians_[scale] = scales[scale].log_jacobian;
    }
    for_each_column([&](Index column, Index first, Index count) {
      for (Index axis = 0; axis < gaps_.cols(); ++axis) {
        cloud_.measure(axis, cloud_, column, gaps_.col(axis).segment(first, count));
      }
    });
  }

  // Writes the gradient by the unknowns that `kernel` was made of.
  double cost(const Kernel& kernel, std::span<double> gradient) {
    fill_covariances(kernel);
    if (Eigen::LLT<Eigen::Ref<MatrixXd>>(factor_).info() != Eigen::Success) {
      return std::numeric_limits<double>::infinity();
    }
    const double result = weigh_targets();
    differentiate(kernel, gradient);
    return result;
  }

  size_t likeliest_scale() const { return likeliest_scale_; }  // In the last call of cost().

 private:
  void for_each_column(const auto& visit) const {
    for (Index column = 0, first = 0; column < size_; ++column) {
      const Index count = size_ - 1 - column;
      visit(column, first, count);
      first += count;
    }
  }

  void fill_covariances(const Kernel& kernel) {
    reach_.setZero(gaps_.rows());
    additive_.setZero(gaps_.rows());
    for (Index axis = 0; axis < gaps_.cols(); ++axis) {
      const double relevance = kernel.relevance[axis];
      one_axis_.col(axis) = (1 + kernel.additive_relevance * relevance * gaps_.col(axis)).inverse();
      reach_ += relevance * gaps_.col(axis);
      additive_ += one_axis_.col(axis) * (1 / static_cast<double>(gaps_.cols()));
    }
    reach_ = (5 * reach_).sqrt();
    decay_ = (-reach_).exp();
    matern_ = (1 + reach_ + reach_.square() * (1.0 / 3)) * decay_;

    factor_.noalias() = kernel.bowl * cloud_.bowl() * cloud_.bowl().transpose();
    factor_.diagonal().array() += 1 + kernel.noise;
    for_each_column([&](Index column, Index first, Index count) {
      factor_.col(column).tail(count).array() +=
          (1 - kernel.additive_share) * matern_.segment(first, count) +
          kernel.additive_share * additive_.segment(first, count);
    });
  }

  // Gives the cost, and leaves in `slopes_` twice its derivative by each covariance.
  double weigh_targets() {
    // Going by strips skips the factor's zeros, which takes a third of the time.
    constexpr Index kStrip = 16;
    MatrixXd whitening = MatrixXd::Identity(size_, size_);
    for (Index end = size_; end > 0; end -= kStrip) {
      const Index first = std::max<Index>(end - kStrip, 0);
      const Index rest = size_ - first;
      auto strip = whitening.block(first, first, rest, end - first);
      factor_.bottomRightCorner(rest, rest).triangularView<Lower>().solveInPlace(strip);
      slopes_.block(first, first, rest, end - first).noalias() =
          whitening.bottomRightCorner(rest, rest).transpose() * strip;
    }

    const VectorXd ones = whitening.rowwise().sum();
    const VectorXd level = ones.normalized();
    MatrixXd residuals = whitening * targets_;
    residuals -= level * (level.transpose() * residuals).eval();
    const auto freedom = static_cast<double>(size_ - 1);
    const ArrayXd variances =
        residuals.colwise().squaredNorm().transpose().array() / freedom + kLeastVariance;
    const ArrayXd log_likelihoods = log_jacobians_ - freedom / 2 * variances.log();
    const double highest = log_likelihoods.maxCoeff(&likeliest_scale_);
    const ArrayXd odds = (log_likelihoods - highest).exp();

    MatrixXd explained(size_, residuals.cols() + 1);
    explained << residuals * (odds / odds.sum() / variances).sqrt().matrix().asDiagonal(), level;
    explained = whitening.transpose() * explained;
    slopes_.noalias() -= explained * explained.transpose();
    return factor_.diagonal().array().log().sum() + std::log(ones.norm() / odds.sum()) - highest;
  }

  void differentiate(const Kernel& kernel, std::span<double> gradient) const {
    ArrayXd slopes(gaps_.rows());
    double by_bowl = (slopes_.diagonal().array() * cloud_.bowl().array().square()).sum() / 2;
    for_each_column([&](Index column, Index first, Index count) {
      slopes.segment(first, count) = slopes_.col(column).tail(count);
      by_bowl +=
          cloud_.bowl()[column] * slopes_.col(column).tail(count).dot(cloud_.bowl().tail(count));
    });
    const double share = kernel.additive_share;
    gradient[kShare] = share * (1 - share) * (slopes * (additive_ - matern_)).sum();
    gradient[kBowl] = kernel.bowl * by_bowl;
    gradient[kNoise] = (kernel.noise - kLeastNoise) * slopes_.trace() / 2;

    const ArrayXd by_distance = -(1 - share) * 5 / 6 * slopes * (1 + reach_) * decay_;
    const double additive_factor =
        -share * kernel.additive_relevance / static_cast<double>(gaps_.cols());
    gradient[kAdditiveRelevance] = 0;
    for (Index axis = 0; axis < gaps_.cols(); ++axis) {
      const auto gaps = kernel.relevance[axis] * gaps_.col(axis);
      const double additive =
          additive_factor * (slopes * one_axis_.col(axis).square() * gaps).sum();
      gradient[kAdditiveRelevance] += additive;
      gradient[kRelevances + axis] = additive + (by_distance * gaps).sum();
    }
  }

  Cloud cloud_;
  Index size_;
  MatrixXd targets_;  // A column for each scale.
  ArrayXd log_jacobians_;
  Index likeliest_scale_ = 0;

  // For each pair; the first two also for each axis.
  ArrayXXd gaps_;
  ArrayXXd one_axis_;
  ArrayXd reach_;
  ArrayXd decay_;
  ArrayXd matern_;
  ArrayXd additive_;

  // Only their lower triangles count.
  MatrixXd factor_;  // The covariances, and then their Cholesky factor.
  MatrixXd slopes_;
};

// Where rounding has spoiled the matrix, it gets more noise until it has a factor.
MatrixXd cholesky_factor(const MatrixXd& covariances, double noise) {
  for (;; noise *= 10) {
    MatrixXd factor = covariances;
    factor.diagonal().array() += noise;
    if (Eigen::LLT<Eigen::Ref<MatrixXd>>(factor).info() == Eigen::Success) return factor;
  }
}

}  // namespace

KernelFit fit_kernel(std::span<const Axis> axes, std::span<const Point> points,
                     std::span<const Targets> scales, int most_steps) {
  std::vector<double> start(kRelevances + axes.size(), typical_log_relevance(axes.size()));
  start[kShare] = kSharePrior.mean;
  start[kAdditiveRelevance] = kAdditiveRelevancePrior.mean;
  start[kBowl] = kBowlPrior.mean;
  start[kNoise] = kFirstLogNoise;

  Likelihood likelihood(axes, points, scales);
  KernelFit best{kernel_of(start)};
  double least_cost = std::numeric_limits<double>::infinity();
  const auto cost_of = [&](std::span<const double> unknowns, std::span<double> gradient) {
    Kernel kernel = kernel_of(unknowns);
    double cost = likelihood.cost(kernel, gradient);
    cost += prior_cost(unknowns, gradient);
    if (cost < least_cost) {
      least_cost = cost;
      best = {std::move(kernel), likelihood.likeliest_scale()};
    }
    return cost;
  };
  minimise(cost_of, std::move(start), kFitTolerance, most_steps);
  return best;
}

struct GaussianProcess::State {
  std::vector<Axis> axes;
  Kernel kernel;
  std::vector<Point> points;
  Cloud cloud{axes, points};
  MatrixXd factor;  // In its lower triangle, the Cholesky factor of the points' covariances.
  double mean = 0;
  double variance = 0;
  VectorXd residuals;  // The values less the mean.
  VectorXd weights;    // What the covariance with each point adds to a prediction.

  MatrixXd whiten(MatrixXd columns) const {
    factor.triangularView<Lower>().solveInPlace(columns);
    return columns;
  }

  void find_weights() {
    MatrixXd solved = whiten(residuals);
    factor.transpose().triangularView<Upper>().solveInPlace(solved);
    weights = solved;
  }
};

GaussianProcess::GaussianProcess(std::span<const Axis> axes, const Kernel& kernel,
                                 std::span<const Point> points, std::span<const double> values)
    : state_(new State{{axes.begin(), axes.end()}, kernel, {points.begin(), points.end()}}) {
  State& state = *state_;
  const Index size = std::ssize(points);
  state.factor = cholesky_factor(covariances(kernel, state.cloud, state.cloud), kernel.noise);
  const VectorXd observed = VectorXd::Map(values.data(), size);
  const VectorXd ones = state.whiten(VectorXd::Ones(size));
  const VectorXd whitened = state.whiten(observed);
  state.mean = ones.dot(whitened) / ones.squaredNorm();
  state.variance =
      (whitened - state.mean * ones).squaredNorm() / static_cast<double>(size - 1) + kLeastVariance;
  state.residuals = observed.array() - state.mean;
  state.find_weights();
}

GaussianProcess::GaussianProcess(GaussianProcess&&) noexcept = default;
GaussianProcess& GaussianProcess::operator=(GaussianProcess&&) noexcept = default;
GaussianProcess::~GaussianProcess() = default;

// The factor only grows by some rows.
void GaussianProcess::assume(std::span<const Point> points, std::span<const double> values,
                             double noise_share) {
  if (points.empty()) return;
  State& state = *state_;
  const Cloud added(state.axes, points);
  const MatrixXd known = state.whiten(covariances(state.kernel, state.cloud, added));
  const MatrixXd unknown = covariances(state.kernel, added, added) - known.transpose() * known;

  const Index size = state.cloud.size() + added.size();
  state.factor.conservativeResizeLike(MatrixXd::Zero(size, size));
  state.factor.bottomRows(added.size()) << known.transpose(),
      cholesky_factor(unknown, noise_share * state.kernel.noise + kLeastNoise);
  state.residuals.conservativeResize(size);
  state.residuals.tail(added.size()) = ArrayXd::Map(values.data(), added.size()) - state.mean;
  state.points.insert(state.points.end(), points.begin(), points.end());
  state.cloud = Cloud(state.axes, state.points);
  state.find_weights();
}

std::vector<Belief> GaussianProcess::beliefs(std::span<const Point> points) const {
  if (points.empty()) return {};
  const State& state = *state_;
  const Cloud asked(state.axes, points);
  const MatrixXd shared = covariances(state.kernel, state.cloud, asked);
  const MatrixXd whitened = state.whiten(shared);
  std::vector<Belief> result;
  result.reserve(points.size());
  for (Index i = 0; i < asked.size(); ++i) {
    const double prior = 1 + state.kernel.bowl * asked.bowl()[i] * asked.bowl()[i];
    const double left = std::max(prior - whitened.col(i).squaredNorm(), kLeastVariance);
    result.push_back(
        {state.mean + shared.col(i).dot(state.weights), std::sqrt(state.variance * left)});
  }
  return result;
}

std::vector<double> GaussianProcess::means(std::span<const Point> points) const {
  const State& state = *state_;
  const MatrixXd shared = covariances(state.kernel, state.cloud, Cloud(state.axes, points));
  std::vector<double> result;
  result.reserve(points.size());
  for (Index i = 0; i < shared.cols(); ++i) {
    result.push_back(state.mean + shared.col(i).dot(state.weights));
  }
  return result;
}

double GaussianProcess::noise() const { return std::sqrt(state_->variance * state_->kernel.noise); }

}  // namespace muster::search

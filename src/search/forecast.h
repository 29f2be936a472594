// What the trials so far let us expect of other settings. Each forecast is a logarithm, so that
// several can be added.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "search/evidence.h"
#include "search/loss_model.h"

namespace muster::search {

// By how much a trial can be expected to improve on the best so far.
class Improvement {
 public:
  // Nothing unless `evidence` has losses to model.
  static std::optional<Improvement> from(std::span<const Dimension> dimensions,
                                         const Evidence& evidence);

  std::vector<double> log_expected(std::span<const Point> points) const;

  // The few settings that are probably best, noise aside. The first is the very best.
  const std::vector<Setting>& leaders() const { return leaders_; }

 private:
  explicit Improvement(GaussianProcess process) : process_(std::move(process)) {}

  void find_leaders(std::span<const Dimension> dimensions, std::span<const Trial* const> trials);
  void allow_for_unsuccessful(std::span<const Point> points);
  void allow_for_running(std::span<const Point> points);

  GaussianProcess process_;
  std::vector<Setting> leaders_;
  double best_ = 0;
};

// How likely a trial is to turn out well in some respect.
class Chance {
 public:
  // That it does not fail, diverge or get cut short early. Nothing if all have fared alike.
  static std::optional<Chance> of_success(std::span<const Dimension> dimensions,
                                          const Evidence& evidence);
  // That it would be among the best tenth of these trials. Nothing if they are too few.
  static std::optional<Chance> of_leading(std::span<const Dimension> dimensions,
                                          const Evidence& evidence);

  std::vector<double> log_probability(std::span<const Point> points) const;

 private:
  Chance(GaussianProcess process, double limit) : process_(std::move(process)), limit_(limit) {}

  GaussianProcess process_;
  double limit_;  // It turns out well if the process, with its noise, lies below this.
};

}  // namespace muster::search

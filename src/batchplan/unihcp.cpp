#include "batchplan/unihcp.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster::batchplan {
namespace {

constexpr int64_t kLastTrial = int64_t{1} << 53;

// Ties go to the even neighbour, as in Python.
int64_t rounded(double number) { return std::llrint(number); }

bool is_all_capped(const Plan& plan) {
  return std::ranges::all_of(plan.allotments, &Allotment::capped);
}

class Trials {
 public:
  Trials(const Request& request, double up_threshold)
      : request_(request), up_threshold_(up_threshold) {
    for (const Dataset& dataset : request.datasets)
      total_size_ += static_cast<double>(dataset.size);
  }

  // The order of these operations decides ties, and so is part of the result.
  Plan at(int64_t trial) const {
    Plan plan;
    for (const Dataset& dataset : request_.datasets) {
      const auto fits = static_cast<double>(dataset.max_per_gpu);
      const double cap =
          request_.max_gpus ? fits * static_cast<double>(*request_.max_gpus) : INFINITY;
      const double share = std::min(
          static_cast<double>(dataset.size) / total_size_ * static_cast<double>(trial), cap);
      const int64_t gpus = std::max<int64_t>(1, rounded(share / fits - up_threshold_ + 0.5));
      plan.allotments.push_back({gpus, rounded(share / static_cast<double>(gpus)), share == cap});
    }
    return plan;
  }

  bool passes(const Plan& plan) const {
    return plan.total_gpus() % request_.gpus_per_node == 0 && plan.total_batch() >= request_.batch;
  }

  // The original may need billions of trials. No dataset ever loses a GPU, nor a sample while the
  // GPUs stay as they are, so the next trial that matters can be found by bisection.
  int64_t next_after(int64_t trial, int64_t gpus) const {
    const auto matters = [&](int64_t later) {
      const Plan plan = at(later);
      return later >= kLastTrial || plan.total_gpus() != gpus || passes(plan) ||
             is_all_capped(plan);
    };
    int64_t next = trial + 1;
    for (int64_t stride = 2; !matters(next); stride *= 2) {
      trial = next;
      next += stride;
    }
    while (next - trial > 1) {
      const int64_t middle = std::midpoint(trial, next);
      (matters(middle) ? next : trial) = middle;
    }
    return next;
  }

 private:
  const Request& request_;
  double up_threshold_;
  double total_size_ = 0;
};

}  // namespace

std::variant<Plan, Breakdown> plan_as_unihcp(const Request& request, double up_threshold) {
  const Trials trials(request, up_threshold);
  int64_t trial = request.batch;
  Plan plan = trials.at(trial);
  while (!trials.passes(plan)) {
    if (is_all_capped(plan)) return Breakdown{Breakdown::Kind::kNeverEnds, plan};
    if (plan.total_gpus() > kMostGpus || trial >= kLastTrial) break;
    trial = trials.next_after(trial, plan.total_gpus());
    plan = trials.at(trial);
  }
  if (plan.total_gpus() > kMostGpus || trial >= kLastTrial) {
    return Breakdown{Breakdown::Kind::kOutOfRange, plan};
  }
  if (mean_epochs(request, plan, 1) == 0) return Breakdown{Breakdown::Kind::kDividesByZero, plan};

  for (size_t i = 0; i < plan.allotments.size(); ++i) {
    Allotment& allotment = plan.allotments[i];
    const double weight =
        request.datasets[i].sample_weight * static_cast<double>(allotment.batch());
    allotment.loss_weight = parse_number(fmt::format("{:.7f}", weight)).value();
  }
  return plan;
}

}  // namespace muster::batchplan

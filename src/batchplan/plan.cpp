#include "batchplan/plan.h"

#include <algorithm>

namespace muster::batchplan {

int64_t batch_of(const std::vector<Allotment>& allotments) {
  int64_t total = 0;
  for (const Allotment& allotment : allotments) total += allotment.batch();
  return total;
}

int64_t Plan::total_gpus() const {
  int64_t total = 0;
  for (const Allotment& allotment : allotments) total += allotment.gpus;
  return total;
}

double epochs_of(const Dataset& dataset, const Allotment& allotment, int64_t iters) {
  return Fraction{Wide{iters} * allotment.batch(), dataset.size}.value();
}

std::optional<Fraction> spread_of(const Request& request, const Plan& plan) {
  std::vector<Fraction> paces;
  for (size_t i = 0; i < plan.allotments.size(); ++i) {
    const Allotment& allotment = plan.allotments[i];
    if (allotment.batch() == 0) return std::nullopt;
    if (!allotment.capped) paces.push_back({allotment.batch(), request.datasets[i].size});
  }
  if (paces.empty()) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(paces);
  return Fraction{high.numerator * low.denominator, high.denominator * low.numerator}.reduced();
}

double mean_epochs(const Request& request, const Plan& plan, int64_t iters) {
  double sum = 0;
  int count = 0;
  for (size_t i = 0; i < plan.allotments.size(); ++i) {
    if (plan.allotments[i].capped) continue;
    sum += epochs_of(request.datasets[i], plan.allotments[i], iters);
    ++count;
  }
  return count == 0 ? 0 : sum / count;
}

}  // namespace muster::batchplan

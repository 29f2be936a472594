#include "view/plan/plan_view.h"

#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

using batchplan::Allotment;
using batchplan::Dataset;
using batchplan::Fraction;
using batchplan::Request;
using Warnings = std::vector<PlanWarning>;

void check_dataset(const Request& request, const Dataset& dataset, const Allotment& allotment,
                   Warnings& warnings) {
  const auto warn = [&](const char* id, const std::string& fault) {
    warnings.push_back({id, fmt::format("'{}' {}", printable(dataset.name), fault)});
  };
  if (allotment.per_gpu > dataset.max_per_gpu) {
    warn("over_max_per_gpu", fmt::format("gets {} samples on a GPU that holds {}",
                                         allotment.per_gpu, dataset.max_per_gpu));
  }
  if (request.max_gpus && allotment.gpus > *request.max_gpus) {
    warn("over_max_gpus",
         fmt::format("gets {} GPUs, over --max-gpus {}", allotment.gpus, *request.max_gpus));
  }
  if (allotment.batch() == 0) warn("zero_batch", "gets a batch of 0, and is never trained on");
  if (dataset.capped.has_value() && dataset.capped != allotment.capped) {
    warn("capped_ignored", fmt::format("is {}capped, since this method does not read that column",
                                       allotment.capped ? "" : "not "));
  }
}

void check_totals(const PlanView& view, Warnings& warnings) {
  const Request& request = view.request;
  const int64_t batch = view.plan.total_batch();
  if (request.max_batch && batch > *request.max_batch) {
    warnings.push_back({"over_max_batch", fmt::format("the batch is {}, over --max-batch {}", batch,
                                                      *request.max_batch)});
  }
  if (request.nodes && view.nodes() != *request.nodes) {
    warnings.push_back(
        {"other_nodes", fmt::format("the plan takes {}, not --nodes {}",
                                    count_of(view.nodes(), "node"), *request.nodes)});
  }
  const std::optional<Fraction> spread = spread_of(request, view.plan);
  const double most = request.spread.value_or(batchplan::kUsualSpread);
  // UniHCP's method aims at no spread, so it is held only to one that was asked for.
  const bool is_limited = request.spread || (request.nodes && view.method == "exact");
  if (is_limited && spread && *spread > Fraction::just_above(most)) {
    warnings.push_back(
        {"over_spread",
         fmt::format("the spread is {:.5f}, over --spread {}", spread->value(), most),
         view.method == "exact" ? "leave out --nodes to get the fewest that reach it" : ""});
  }
  if (batch * 10 > request.batch * 11) {
    const double times = Fraction{batch, request.batch}.value();
    warnings.push_back(
        {"large_batch",
         fmt::format("the batch is {}, which is {} the {} that you asked for", with_commas(batch),
                     times < 2 ? fmt::format("{:.0f}% above", (times - 1) * 100)
                               : fmt::format("{:.1f} times", times),
                     with_commas(request.batch)),
         view.method == "exact" ? "suit the learning rate to it, or set --max-batch" : ""});
  }
}

std::string what_is_unproven(const PlanView& view) {
  const double bound = view.plan.spread_bound.value();
  if (bound >= spread_of(view.request, view.plan).value().value() * (1 - 1e-15)) {
    return "the search was cut short; this spread is the least, but a smaller batch may have it "
           "too";
  }
  return fmt::format(
      "the search was cut short, so this may not be the best plan; none on {} has a spread below "
      "{:.5f}",
      count_of(view.nodes(), "node"), std::floor(bound * 1e5) / 1e5);
}

}  // namespace

double PlanView::epochs(size_t dataset) const {
  return epochs_of(request.datasets[dataset], plan.allotments[dataset], iters);
}

double PlanView::mean_epochs() const { return batchplan::mean_epochs(request, plan, iters); }

double PlanView::iters_per_100_epochs() const {
  return std::nearbyint(100 / mean_epochs() * static_cast<double>(iters));
}

int64_t PlanView::first_rank(size_t dataset) const {
  int64_t rank = 0;
  for (size_t i = 0; i < dataset; ++i) rank += plan.allotments[i].gpus;
  return rank;
}

Warnings PlanView::warnings() const {
  Warnings found;
  for (size_t i = 0; i < plan.allotments.size(); ++i) {
    check_dataset(request, request.datasets[i], plan.allotments[i], found);
  }
  check_totals(*this, found);
  if (plan.spread_bound) found.push_back({"not_proven", what_is_unproven(*this)});
  return found;
}

}  // namespace muster

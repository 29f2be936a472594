// Training one model on many datasets at once: what is asked for, and what a plan says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "batchplan/fraction.h"

namespace muster::batchplan {

// Within these limits, no product overflows and a sum of sizes is exact as a double.
constexpr int64_t kMostDatasets = 1'000;
constexpr int64_t kMostGpus = 4'096;
constexpr int64_t kLargestSize = 1'000'000'000'000;
constexpr int64_t kLargestPerGpu = 1'000'000;

constexpr double kUsualSpread = 1.05;

struct Dataset {
  std::string name;
  int64_t size = 1;
  int64_t max_per_gpu = 1;
  double sample_weight = 1;
  std::optional<bool> capped{};  // If empty, the planner decides.
};

struct Request {
  std::vector<Dataset> datasets;  // At least one.
  int64_t batch = 1;
  int64_t gpus_per_node = 8;
  std::optional<int64_t> max_gpus{};  // For each dataset.
  std::optional<int64_t> nodes{};
  std::optional<int64_t> max_batch{};
  std::optional<double> spread{};
};

// What one dataset gets.
struct Allotment {
  int64_t gpus = 0;
  int64_t per_gpu = 0;
  bool capped = false;
  double loss_weight = 0;

  int64_t batch() const { return gpus * per_gpu; }
};

int64_t batch_of(const std::vector<Allotment>& allotments);

struct Plan {
  std::vector<Allotment> allotments;  // In the order of the request's datasets.
  // Only where the search was cut short: no plan on as many GPUs has a spread below this.
  std::optional<double> spread_bound{};

  int64_t total_batch() const { return batch_of(allotments); }
  int64_t total_gpus() const;
};

double epochs_of(const Dataset& dataset, const Allotment& allotment, int64_t iters);

// These two leave out the capped datasets. The spread is the most epochs over the fewest, in lowest
// terms, and there is none if a dataset has no batch.
std::optional<Fraction> spread_of(const Request& request, const Plan& plan);
double mean_epochs(const Request& request, const Plan& plan, int64_t iters);

}  // namespace muster::batchplan

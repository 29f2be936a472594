// Small random requests, and their answers by trying everything.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "batchplan/plan.h"

namespace muster::batchplan {

// PLAN_ROUNDS=100 makes the random tests a hundred times as long.
inline int rounds(int usual) {
  const char* factor = std::getenv("PLAN_ROUNDS");
  return usual * (factor != nullptr ? std::stoi(factor) : 1);
}

class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}

  int64_t roll(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine_() % (most - least + 1));
  }

 private:
  std::mt19937_64 engine_;
};

// Small sizes make ties, and mixed ones make wide windows.
inline Request random_request(int seed) {
  Dice dice(seed);
  Request request;
  const int64_t largest = std::vector{4, 30, 100'000}[dice.roll(0, 2)];
  for (int64_t i = dice.roll(1, 4); i > 0; --i) {
    const int64_t size = dice.roll(1, dice.roll(0, 4) == 0 ? 3 : largest);
    request.datasets.push_back({fmt::format("d{}", i), size, dice.roll(1, 6)});
  }
  request.gpus_per_node = dice.roll(1, 4);
  request.nodes = dice.roll(1, 9 / request.gpus_per_node);
  request.batch = dice.roll(1, 30);
  if (dice.roll(0, 2) == 0) request.max_gpus = dice.roll(1, 5);
  if (dice.roll(0, 1) == 0) request.max_batch = request.batch + dice.roll(0, 3);
  if (request.max_gpus && request.datasets.size() > 1 && dice.roll(0, 2) == 0) {
    request.datasets[0].capped = dice.roll(0, 1) == 0;
  }
  return request;
}

// Caps whoever is over its share of what the capped leave, until nobody is.
inline std::vector<bool> capped_by_repetition(const Request& request) {
  std::vector<bool> capped;
  for (const Dataset& dataset : request.datasets) capped.push_back(dataset.capped.value_or(false));
  for (size_t round = 0; request.max_gpus && round < capped.size(); ++round) {
    int64_t batch = request.batch;
    int64_t size = 0;
    for (size_t i = 0; i < capped.size(); ++i) {
      if (capped[i]) batch -= request.datasets[i].max_per_gpu * *request.max_gpus;
      if (!capped[i]) size += request.datasets[i].size;
    }
    for (size_t i = 0; i < capped.size(); ++i) {
      const Dataset& dataset = request.datasets[i];
      const bool is_over = batch * dataset.size > dataset.max_per_gpu * *request.max_gpus * size;
      if (is_over && !dataset.capped.has_value()) capped[i] = true;
    }
  }
  return capped;
}

class BruteForce {
 public:
  explicit BruteForce(const Request& request)
      : request_(request), capped_(capped_by_repetition(request)) {
    extend(request.nodes.value() * request.gpus_per_node);
  }

  const std::optional<Plan>& best() const { return best_; }

 private:
  void extend(int64_t gpus_left) {
    const size_t i = plan_.allotments.size();
    if (i == capped_.size()) {
      if (gpus_left == 0) judge();
      return;
    }
    const int64_t fits = request_.datasets[i].max_per_gpu;
    const int64_t most = std::min(gpus_left, request_.max_gpus.value_or(gpus_left));
    for (int64_t gpus = capped_[i] ? *request_.max_gpus : 1; gpus <= most; ++gpus) {
      for (int64_t per_gpu = capped_[i] ? fits : 1; per_gpu <= fits; ++per_gpu) {
        plan_.allotments.push_back({gpus, per_gpu, capped_[i]});
        extend(gpus_left - gpus);
        plan_.allotments.pop_back();
      }
    }
  }

  // With arithmetic of its own, which these small numbers cannot overflow.
  void judge() {
    const int64_t batch = plan_.total_batch();
    if (batch < request_.batch || batch > request_.max_batch.value_or(batch)) return;
    Wide over = 1;
    Wide under = 1;
    for (size_t a = 0; a < capped_.size(); ++a) {
      for (size_t b = 0; b < capped_.size(); ++b) {
        const int64_t top = plan_.allotments[a].batch() * request_.datasets[b].size;
        const int64_t bottom = plan_.allotments[b].batch() * request_.datasets[a].size;
        if (capped_[a] || capped_[b] || top * under <= over * bottom) continue;
        over = top;
        under = bottom;
      }
    }
    const Wide gain = best_over_ * under - over * best_under_;
    if (best_ && (gain < 0 || (gain == 0 && batch >= best_->total_batch()))) return;
    best_ = plan_;
    best_over_ = over;
    best_under_ = under;
  }

  const Request& request_;
  std::vector<bool> capped_;
  Plan plan_;
  std::optional<Plan> best_;
  Wide best_over_ = 1;
  Wide best_under_ = 1;
};

}  // namespace muster::batchplan

#include "batchplan/obstacle.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "batchplan/exact.h"
#include "batchplan/problem.h"
#include "batchplan/search.h"
#include "batchplan/window.h"

namespace muster::batchplan {
namespace {

// The steps allowed for each search here, and for each of the many that a bisection makes.
constexpr int64_t kSteps = kUsualSteps / 8;
constexpr int64_t kStepsToBisect = kSteps / 8;

// The fewest nodes on which there is a plan, of whatever spread.
std::optional<int64_t> workable_nodes(const Request& request, Effort& effort) {
  effort.spend(100 * std::ssize(request.datasets));
  const Capping capping(request);
  const int64_t last = std::min(capping.most_nodes(), request.nodes.value_or(kMostGpus));
  for (int64_t nodes = std::max(capping.fewest_nodes(), request.nodes.value_or(1)); nodes <= last;
       ++nodes) {
    if (!request.max_batch) return nodes;
    if (effort.is_spent()) break;
    const Problem problem = capping.problem_on(nodes);
    if (find_any_split(problem, widest_window(problem), effort).split) return nodes;
  }
  return std::nullopt;
}

// One option of a request, to be varied while the others stay.
class OptionSearch {
 public:
  using Setter = void (*)(Request&, int64_t);

  OptionSearch(Request request, const char* flag, Setter set)
      : request_(std::move(request)), flag_(flag), set_(set) {}

  // Tries every value, by its distance from `start`.
  void scan_from(int64_t start, int64_t most) {
    std::vector<int64_t> values(most);
    std::iota(values.rbegin(), values.rend(), 1);
    std::ranges::stable_sort(values, {}, [&](int64_t value) { return std::abs(value - start); });
    Effort effort(kSteps);
    for (const int64_t value : values) {
      if (works(value, effort) || effort.is_spent()) return;
    }
  }

  // For an option that only gets easier to meet on the way from `failing` to `loosest`.
  void bisect(int64_t failing, int64_t loosest) {
    if (!works(loosest)) return;
    while (std::abs(loosest - failing) > 1) {
      const int64_t middle = std::midpoint(failing, loosest);
      (works(middle) ? loosest : failing) = middle;
    }
  }

  // Adds the nearest value that worked, if any did.
  void add_to(std::vector<std::string>& remedies) const {
    if (!remedy_.empty()) remedies.push_back(remedy_);
  }

 private:
  bool works(int64_t value) {
    Effort effort(kStepsToBisect);
    return works(value, effort);
  }

  bool works(int64_t value, Effort& effort) {
    set_(request_, value);
    const std::optional<int64_t> nodes = workable_nodes(request_, effort);
    if (!nodes) return false;
    remedy_ = fmt::format("{} {}", flag_, value);
    if (!request_.nodes) remedy_ += fmt::format(" --nodes {}", *nodes);
    return true;
  }

  Request request_;
  const char* flag_;
  Setter set_;
  std::string remedy_;
};

std::vector<std::string> single_changes(const Request& request) {
  std::vector<std::string> remedies;
  if (request.nodes) {
    OptionSearch search(request, "--nodes", [](Request& r, int64_t value) { r.nodes = value; });
    search.scan_from(*request.nodes, kMostGpus / request.gpus_per_node);
    search.add_to(remedies);
  }
  if (request.max_gpus) {
    OptionSearch search(request, "--max-gpus",
                        [](Request& r, int64_t value) { r.max_gpus = value; });
    search.scan_from(*request.max_gpus, kMostGpus);
    search.add_to(remedies);
  }
  if (request.max_batch) {
    OptionSearch search(request, "--max-batch",
                        [](Request& r, int64_t value) { r.max_batch = value; });
    search.bisect(*request.max_batch, INT32_MAX);
    search.add_to(remedies);
  }
  OptionSearch search(request, "--batch", [](Request& r, int64_t value) { r.batch = value; });
  search.bisect(request.batch, 1);
  search.add_to(remedies);
  return remedies;
}

// Tries single changes, then changes with other nodes too, then drops one limit after another.
std::vector<std::string> remedies_for(Request request) {
  std::vector<std::string> remedies = single_changes(request);
  if (remedies.empty() && request.nodes) {
    request.nodes.reset();
    remedies = single_changes(request);
  }
  std::vector<std::string> dropped;
  const auto drop = [&](const char* flag, std::optional<int64_t>& limit) {
    if (!remedies.empty() || !limit) return;
    limit.reset();
    dropped.emplace_back(flag);
    Effort effort(kSteps);
    const std::optional<int64_t> nodes = workable_nodes(request, effort);
    remedies = nodes ? std::vector{fmt::format("--nodes {}", *nodes)} : single_changes(request);
    for (std::string& remedy : remedies) remedy += " without " + join(dropped, " and ");
  };
  drop("--max-batch", request.max_batch);
  if (std::ranges::count(request.datasets, std::optional(true), &Dataset::capped) == 0) {
    drop("--max-gpus", request.max_gpus);
  }
  return remedies;
}

std::string binding_limit(const Request& request) {
  const Capping capping(request);
  const GpuBounds& bounds = capping.bounds();
  const std::string batch = with_commas(request.batch);
  if (bounds.least_for_batch == kNoLimit) {
    return fmt::format("--max-gpus {} is too few: max_per_gpu then keeps the batch below {}",
                       request.max_gpus.value(), batch);
  }
  const int64_t nodes = request.nodes.value_or(capping.fewest_nodes());
  const int64_t gpus = nodes * request.gpus_per_node;
  const std::string machine =
      fmt::format("{} of {}", count_of(nodes, "node"), count_of(request.gpus_per_node, "GPU"));
  if (gpus > kMostGpus) {
    return fmt::format("this needs {}, but a plan has at most {}", count_of(gpus, "GPU"),
                       count_of(kMostGpus, "GPU"));
  }
  if (gpus < bounds.least_for_datasets) {
    return fmt::format(
        "--nodes {} gives {}, but the datasets need {}: {}", nodes, count_of(gpus, "GPU"),
        bounds.least_for_datasets,
        capping.capped_gpus() == 0
            ? "one each"
            : fmt::format("{} for those capped at --max-gpus, and one for each other",
                          capping.capped_gpus()));
  }
  if (gpus < bounds.least_for_batch) {
    return fmt::format("--nodes {} gives {}, but within max_per_gpu a batch of {} needs {}", nodes,
                       count_of(gpus, "GPU"), batch, with_commas(bounds.least_for_batch));
  }
  if (gpus > bounds.most_for_cap) {
    return fmt::format("with --max-gpus {} the datasets can use {}, which does not fill {}",
                       request.max_gpus.value(), count_of(bounds.most_for_cap, "GPU"), machine);
  }
  if (gpus > bounds.most_for_max_batch) {
    return fmt::format("--max-batch {} is too small: on {} the batch is at least {}",
                       request.max_batch.value(), machine,
                       with_commas(request.max_batch.value() + gpus - bounds.most_for_max_batch));
  }
  return fmt::format("--max-batch {} is too tight: no batch from {} up to it divides among {}",
                     request.max_batch.value(), batch, request.nodes ? machine : "whole nodes");
}

// The least spread that a short search finds on any number of nodes. It starts at the likelier end:
// more nodes allow a larger batch and so finer shares, unless the batch is limited.
std::optional<Plan> most_even_plan(const Request& request) {
  const Capping capping(request);
  const int64_t fewest = capping.fewest_nodes();
  const int64_t most = capping.most_nodes();
  Effort effort(kSteps);
  std::optional<Plan> best;
  std::optional<Fraction> least;
  for (int64_t tried = 0; tried <= most - fewest && !effort.is_spent(); ++tried) {
    const int64_t nodes = request.max_batch ? fewest + tried : most - tried;
    const Outcome outcome = find_best_split(capping.problem_on(nodes), least, effort);
    if (!outcome.split) continue;
    Plan plan = capping.plan_of(*outcome.split);
    const std::optional<Fraction> spread = spread_of(request, plan);
    if (spread != least || plan.total_gpus() < best->total_gpus()) best = std::move(plan);
    least = spread;
  }
  return best;
}

// Remedies that accept a wider spread: the most even plan, or the best on the fewest nodes.
std::vector<std::string> looser_spreads(const Request& request, int64_t fewest_nodes) {
  constexpr int64_t kDecimals = 100'000;
  Request smallest = request;
  smallest.nodes = fewest_nodes;
  std::vector<std::string> remedies;
  for (const auto& plan : {most_even_plan(request), plan_exactly(smallest, kSteps).plan}) {
    if (!plan) continue;
    const Fraction spread = spread_of(request, *plan).value();
    const Wide rounded_up = (spread.numerator * kDecimals - 1) / spread.denominator + 1;
    remedies.push_back(fmt::format("--nodes {} --spread {}",
                                   plan->total_gpus() / request.gpus_per_node,
                                   Fraction{rounded_up, kDecimals}.value()));
  }
  remedies.erase(std::unique(remedies.begin(), remedies.end()), remedies.end());
  return remedies;
}

using Limit = std::optional<int64_t> Request::*;

// The least value of `limit`, up to `enough`, that bisection finds to reach the spread.
std::optional<int64_t> loosen(Request request, Limit limit, int64_t enough) {
  int64_t failing = (request.*limit).value();
  const auto works = [&](int64_t value, int64_t steps) {
    request.*limit = value;
    return plan_exactly(request, steps).plan.has_value();
  };
  if (!works(enough, kSteps)) return std::nullopt;
  while (enough - failing > 1) {
    const int64_t middle = std::midpoint(failing, enough);
    (works(middle, kStepsToBisect) ? enough : failing) = middle;
  }
  return enough;
}

// A lower --max-gpus helps where it caps a dataset, which then leaves the spread. One that caps
// none only takes plans away. Gives the highest that a short search finds, down to `least`.
std::optional<int64_t> lower_cap(Request request, int64_t least) {
  constexpr int kMostTries = 32;
  int tries = 0;
  for (int64_t cap = std::min(request.max_gpus.value(), kMostGpus) - 1;
       cap >= std::max<int64_t>(least, 1) && tries < kMostTries; --cap) {
    request.max_gpus = cap;
    const Capping capping(request);
    if (capping.capped_gpus() == 0 || capping.fewest_nodes() > capping.most_nodes()) continue;
    if (plan_exactly(request, kStepsToBisect / 2).plan) return cap;
    ++tries;
  }
  return std::nullopt;
}

// For a request with plans, but none even enough. A limit binds if such a plan exists without it.
Obstacle spread_obstacle(const Request& request, int64_t fewest_nodes) {
  std::vector<std::string> limits;
  std::vector<std::string> remedies = looser_spreads(request, fewest_nodes);
  const auto try_without = [&](const char* flag, Limit limit,
                               auto use_of) -> std::optional<int64_t> {
    Request looser = request;
    if (!std::exchange(looser.*limit, std::nullopt)) return std::nullopt;
    const std::optional<Plan> plan = plan_exactly(looser, kSteps).plan;
    if (!plan) return std::nullopt;
    limits.push_back(fmt::format("{} {}", flag, *(request.*limit)));
    const std::optional<int64_t> value = loosen(request, limit, use_of(*plan));
    if (value) remedies.push_back(fmt::format("{} {}", flag, *value));
    return value;
  };
  try_without("--max-batch", &Request::max_batch,
              [](const Plan& plan) { return plan.total_batch(); });
  const auto higher = try_without("--max-gpus", &Request::max_gpus, [](const Plan& plan) {
    return std::ranges::max(plan.allotments, {}, &Allotment::gpus).gpus;
  });
  if (request.max_gpus) {
    // Offers a lower cap only if it is no farther. A higher cap stays: it keeps more in the spread.
    if (const auto lower = lower_cap(request, higher ? 2 * *request.max_gpus - *higher : 1))
      remedies.insert(remedies.end() - (higher ? 1 : 0), fmt::format("--max-gpus {}", *lower));
  }
  const std::string miss =
      fmt::format("no plan reaches a spread of {}", request.spread.value_or(kUsualSpread));
  if (!limits.empty()) return {fmt::format("{} with {}", miss, join(limits, " and ")), remedies};
  const auto [smallest, largest] =
      std::ranges::minmax_element(request.datasets, {}, &Dataset::size);
  return {
      fmt::format(
          "{} within {}: sizes range from {} ('{}') to {} ('{}')", miss,
          request.max_gpus || request.max_batch ? "these limits" : count_of(kMostGpus, "GPU"),
          with_commas(smallest->size), smallest->name, with_commas(largest->size), largest->name),
      remedies};
}

}  // namespace

Obstacle find_obstacle(const Request& request) {
  Effort effort(kSteps);
  const auto nodes = request.nodes ? std::nullopt : workable_nodes(request, effort);
  if (nodes) return spread_obstacle(request, *nodes);
  return {binding_limit(request), remedies_for(request)};
}

}  // namespace muster::batchplan

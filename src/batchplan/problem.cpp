#include "batchplan/problem.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster::batchplan {
namespace {

// What a capped dataset cannot take falls to the others, and may push one of them over the cap too.
std::vector<bool> find_capped(const Request& request) {
  const std::vector<Dataset>& datasets = request.datasets;
  std::vector<bool> capped(datasets.size());
  if (!request.max_gpus) return capped;
  int64_t batch = request.batch;
  int64_t size = 0;
  for (const Dataset& dataset : datasets) size += dataset.size;

  const auto capacity = [&](size_t i) { return datasets[i].max_per_gpu * *request.max_gpus; };
  const auto cap = [&](size_t i) {
    capped[i] = true;
    batch -= capacity(i);
    size -= datasets[i].size;
  };
  std::vector<size_t> open;
  for (size_t i = 0; i < datasets.size(); ++i) {
    if (!datasets[i].capped.has_value()) open.push_back(i);
    if (datasets[i].capped == true) cap(i);
  }
  std::ranges::sort(open, [&](size_t a, size_t b) {
    return Wide{capacity(a)} * datasets[b].size < Wide{capacity(b)} * datasets[a].size;
  });
  for (const size_t i : open) {
    if (Wide{batch} * datasets[i].size > Wide{capacity(i)} * size) cap(i);
  }
  return capped;
}

// The fewest GPUs that hold `batch`: one for each member, the rest where most fits on one.
int64_t gpus_to_hold(int64_t batch, std::vector<Member> members, int64_t max_gpus) {
  std::ranges::sort(members, std::greater(), &Member::max_per_gpu);
  auto gpus = static_cast<int64_t>(members.size());
  for (const Member& member : members) batch -= member.max_per_gpu;
  for (const Member& member : members) {
    if (batch <= 0) break;
    const int64_t more = std::min(max_gpus - 1, divide_up(batch, member.max_per_gpu));
    gpus += more;
    batch -= more * member.max_per_gpu;
  }
  return batch <= 0 ? gpus : kNoLimit;
}

// Without the noise of binary arithmetic: 0.001 times 179 is 0.179.
double loss_weight(double sample_weight, int64_t batch) {
  return parse_number(fmt::format("{:.15g}", sample_weight * static_cast<double>(batch))).value();
}

}  // namespace

Capping::Capping(const Request& request) : request_(request), capped_(find_capped(request)) {
  const int64_t max_gpus = request.max_gpus.value_or(kNoLimit);
  for (size_t i = 0; i < capped_.size(); ++i) {
    const Dataset& dataset = request.datasets[i];
    if (capped_[i]) {
      capped_gpus_ += max_gpus;
      capped_batch_ += max_gpus * dataset.max_per_gpu;
    } else {
      members_.push_back({dataset.size, dataset.max_per_gpu});
    }
  }
  const int64_t to_hold = gpus_to_hold(request.batch - capped_batch_, members_, max_gpus);
  bounds_ = {
      .least_for_datasets = capped_gpus_ + std::ssize(members_),
      .least_for_batch = std::min(kNoLimit, capped_gpus_ + to_hold),
      .most_for_cap = request.max_gpus ? max_gpus * std::ssize(capped_) : kNoLimit,
      .most_for_max_batch = capped_gpus_ + request.max_batch.value_or(kNoLimit) - capped_batch_};
}

int64_t Capping::fewest_nodes() const {
  return divide_up(std::max(bounds_.least_for_datasets, bounds_.least_for_batch),
                   request_.gpus_per_node);
}

int64_t Capping::most_nodes() const {
  return std::min({bounds_.most_for_cap, bounds_.most_for_max_batch, kMostGpus}) /
         request_.gpus_per_node;
}

Problem Capping::problem_on(int64_t nodes) const {
  const int64_t gpus = nodes * request_.gpus_per_node - capped_gpus_;
  return {.members = members_,
          .gpus = gpus,
          .max_gpus = std::min(request_.max_gpus.value_or(gpus), gpus - std::ssize(members_) + 1),
          .least_batch = request_.batch - capped_batch_,
          .most_batch = request_.max_batch.value_or(kNoLimit) - capped_batch_};
}

Plan Capping::plan_of(const Split& split) const {
  Plan plan;
  auto next = split.begin();
  for (size_t i = 0; i < capped_.size(); ++i) {
    const Dataset& dataset = request_.datasets[i];
    Allotment allotment =
        capped_[i] ? Allotment{request_.max_gpus.value(), dataset.max_per_gpu, true} : *next++;
    allotment.loss_weight = loss_weight(dataset.sample_weight, allotment.batch());
    plan.allotments.push_back(allotment);
  }
  return plan;
}

}  // namespace muster::batchplan

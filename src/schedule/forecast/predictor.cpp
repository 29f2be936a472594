#include "schedule/forecast/predictor.h"

#include <algorithm>
#include <cmath>

namespace muster {
namespace {

constexpr size_t kMostKept = 4096;
constexpr size_t kMostFitted = 256;
constexpr size_t kGrowthPerRefit = 8;
constexpr double kOwnWay = 1.5;  // In noises: from there on, a task is not like the others.
// A task for which too little was allowed costs this many times its size: its own second run, with
// room to spare, and what it has spoilt for others.
constexpr double kCostOfExceeding = 4;

}  // namespace

void Predictor::Record::add(Observation observation) {
  if (!(observation.value > 0) || !std::isfinite(observation.value)) return;
  ++count;
  const uint64_t task = observation.traits.digest();
  if (by_task.insert_or_assign(task, std::move(observation)).second) order.push_back(task);
  if (order.size() <= kMostKept) return;
  by_task.erase(order.front());
  order.pop_front();
}

void Predictor::recall(Observation earlier) { earlier_.add(std::move(earlier)); }

void Predictor::add(Observation observation) { present_.add(std::move(observation)); }

std::vector<Observation> Predictor::observations() const {
  std::vector<double> ratios;
  for (const auto& [task, now] : present_.by_task) {
    if (const auto before = earlier_.by_task.find(task); before != earlier_.by_task.end())
      ratios.push_back(now.value / before->second.value);
  }
  const double drift = ratios.empty() ? 1 : median_of(std::move(ratios));

  std::vector<Observation> all;
  for (const uint64_t task : earlier_.order) {
    if (!present_.by_task.contains(task))
      all.emplace_back(earlier_.by_task.at(task)).value *= drift;
  }
  for (const uint64_t task : present_.order) all.push_back(present_.by_task.at(task));
  if (all.size() > kMostKept) all.erase(all.begin(), all.end() - kMostKept);
  return all;
}

Predictor::Spread Predictor::spread_of(std::vector<double> rests) {
  std::ranges::sort(rests, std::greater());
  Spread spread{.typical = median_of(rests), .count = rests.size()};
  double least_cost = INFINITY;
  double exceeding = 0;
  for (const double rest : rests) {
    const double cost =
        std::exp(rest) + kCostOfExceeding * exceeding / static_cast<double>(rests.size());
    if (cost < least_cost) std::tie(least_cost, spread.ample) = std::pair(cost, rest);
    exceeding += std::exp(rest);
  }
  return spread;
}

bool Predictor::refit(bool is_urgent) {
  const size_t news = present_.count - fitted_present_;
  const bool is_due = news > 0 && (is_urgent || news >= fitted_present_ / kGrowthPerRefit);
  if (!is_due && earlier_.count == fitted_earlier_) return false;
  fitted_earlier_ = earlier_.count;
  fitted_present_ = present_.count;

  const std::vector<Observation> all = observations();
  std::vector<Measured> sample;
  sample.reserve(all.size());
  for (const auto& [traits, value] : all) sample.push_back({&traits, value});
  // Every so many would fall in with the sweep's own period. The latest are kept, for a new value.
  if (sample.size() > kMostFitted) {
    const auto older = std::span(sample).first(sample.size() - kMostFitted / 4);
    std::ranges::sort(older, {}, [](const Measured& task) { return task.traits->digest(); });
    sample.erase(sample.begin(), sample.end() - kMostFitted);
  }
  effects_ = Effects(sample, noise_);

  std::vector<double> rests;
  std::unordered_map<uint64_t, std::vector<double>> alike;
  own_rests_.clear();
  for (const auto& [traits, value] : all) {
    const double rest = std::log(value) - effects_.log_for(traits);
    rests.push_back(own_rests_[traits.digest()] = rest);
    alike[effects_.likeness(traits)].push_back(rest);
  }
  of_all_ = spread_of(std::move(rests));
  of_alike_.clear();
  for (auto& [likeness, theirs] : alike) of_alike_[likeness] = spread_of(std::move(theirs));
  return true;
}

std::optional<Prediction> Predictor::predict(const Traits& traits) const {
  if (of_all_.count == 0) return std::nullopt;
  const auto alike = of_alike_.find(effects_.likeness(traits));
  Spread spread = alike != of_alike_.end() ? alike->second : Spread{0, of_all_.ample};
  const auto own = own_rests_.find(traits.digest());
  if (own != own_rests_.end()) {
    const double rest = own->second;
    const double leeway = kOwnWay * noise_;
    spread.ample = std::clamp(spread.ample, rest, rest + leeway);
    if (std::abs(rest - spread.typical) > leeway) spread = {rest, rest, 1};
  }
  const double explained = effects_.log_for(traits);
  return Prediction{.typical = std::exp(explained + spread.typical),
                    .ample = std::exp(explained + std::max(spread.ample, spread.typical)),
                    .doubt = own != own_rests_.end() ? 1 : std::exp(effects_.log_of_doubt(traits)),
                    .alike = spread.count,
                    .measured = of_all_.count};
}

}  // namespace muster

#include "schedule/card_faults.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "schedule/card_room.h"

namespace muster {
namespace {

constexpr size_t kFailuresUntilSuspected = 3;
constexpr double kChanceOfWrongBlame = 0.05;

bool has_card(const Allocation& allocation, const std::string& id) {
  return std::ranges::count(allocation.cards, id) > 0;
}

}  // namespace

void CardFaults::started(TaskIndex task, const Allocation& allocation) {
  for (const std::string& id : allocation.cards) {
    if (auto& trial = records_[id].trial) trial->tried.insert(task);
  }
}

void CardFaults::succeeded(TaskIndex task, const Allocation& allocation) {
  moving_.erase(task);
  for (const std::string& id : suspects_) {
    Record& record = records_[id];
    if (has_card(allocation, id)) continue;
    record.is_blamed |=
        record.trial ? record.trial->witnesses.contains(task) : record.failing.contains(task);
  }
  for (const std::string& id : allocation.cards) {
    Record& record = records_[id];
    if (record.is_set_aside) continue;
    record = {.successes = record.successes + 1, .failures = record.failures};
    suspects_.erase(id);
  }
}

bool CardFaults::failed(TaskIndex task, const Allocation& allocation, const std::vector<Card>& pool,
                        bool tells_of_fault) {
  ended_otherwise(task);
  for (const std::string& id : allocation.cards) ++records_[id].failures;
  suspects_.insert(allocation.cards.begin(), allocation.cards.end());
  if (moved_.contains(task) && !tells_of_fault &&
      std::ranges::all_of(allocation.cards, std::bind_front(&CardFaults::is_good, this))) {
    // The failure is the task's own, and so says nothing of any card.
    for (auto& [id, record] : records_) record.failing.erase(task);
    return false;
  }

  bool is_on_suspect = false;
  bool is_known = false;
  for (const std::string& id : allocation.cards) {
    Record& record = records_[id];
    record.failing.try_emplace(task);
    record.has_told_of_fault |= tells_of_fault;
    is_on_suspect |= is_suspected(record);
    is_known |= record.has_told_of_fault || record.is_set_aside;
  }
  if (is_on_suspect && has_better_cards(allocation, pool, !is_known) &&
      may_move(task, allocation)) {
    moving_.insert(task);
    return true;
  }
  for (const std::string& id : allocation.cards) ++records_[id].failing[task];
  return false;
}

bool CardFaults::ended_otherwise(TaskIndex task) {
  for (const std::string& id : suspects_) {
    if (auto& trial = records_[id].trial) trial->witnesses.erase(task);
  }
  return moving_.erase(task) > 0;
}

// A task is moved once on suspicion, and once more as a witness.
bool CardFaults::may_move(TaskIndex task, const Allocation& allocation) {
  bool is_witness = false;
  for (const std::string& id : allocation.cards) {
    auto& trial = records_[id].trial;
    if (!trial || !trial->tried.contains(task) || moved_as_witness_.contains(task)) continue;
    trial->witnesses.insert(task);
    is_witness = true;
  }
  if (is_witness) moved_as_witness_.insert(task);
  return moved_.insert(task).second || is_witness;
}

std::vector<CardFaults::Blame> CardFaults::take_blames() {
  std::vector<Blame> blames;
  for (auto& [id, record] : records_) {
    const bool is_certain = record.has_told_of_fault || record.trial;
    if (record.is_set_aside || !record.is_blamed || !is_suspected(record) ||
        (!is_certain && !is_beyond_chance(record)))
      continue;
    Blame& blame = blames.emplace_back(Blame{id, is_certain, record.failing.size()});
    for (auto& [task, charges] : record.failing) {
      if (charges > 0) blame.charged[task] = std::exchange(charges, 0);
    }
    record.is_blamed = false;
    record.is_set_aside = is_certain;
    record.trial = is_certain ? std::nullopt : std::optional(Trial());
  }
  return blames;
}

CardHealth CardFaults::health_of(const std::string& card, int64_t failures_left) const {
  if (is_good(card)) return CardHealth::kGood;
  const Record& record = records_.at(card);
  if (record.is_set_aside) return CardHealth::kSetAside;
  if (record.trial)
    return record.trial->witnesses.empty() ? CardHealth::kGood : CardHealth::kWithheld;
  return is_suspected(record) && !moving_.empty() && std::ssize(moving_) >= failures_left
             ? CardHealth::kWithheld
             : CardHealth::kFailing;
}

bool CardFaults::is_good(const std::string& card) const {
  const auto found = records_.find(card);
  return found == records_.end() ||
         (found->second.failing.empty() && !found->second.trial && !found->second.is_set_aside);
}

bool CardFaults::is_suspected(const Record& record) {
  return record.is_set_aside || record.trial || record.has_told_of_fault ||
         record.failing.size() >= kFailuresUntilSuspected;
}

// On a mere suspicion, a task is not sent to wait for cards that this run has never got.
bool CardFaults::has_better_cards(const Allocation& allocation, const std::vector<Card>& pool,
                                  bool must_be_tried) const {
  const GpuRequest& request = allocation.request.gpu;
  return std::ranges::count_if(pool, [&](const Card& card) {
           return is_good(card.id) && could_hold(request, card, pool) &&
                  (!must_be_tried || records_.contains(card.id));
         }) >= request.count;
}

// Where tasks fail now and then on any card, a long sweep has some failures in a row on each.
bool CardFaults::is_beyond_chance(const Record& record) const {
  double failures = 1;  // One of each is assumed, so that a few attempts prove little.
  double attempts = 2;
  for (const auto& [id, other] : records_) {
    if (&other == &record || is_suspected(other)) continue;
    failures += static_cast<double>(other.failures);
    attempts += static_cast<double>(other.failures + other.successes);
  }
  const auto chances = static_cast<double>(record.successes + 1);
  return chances * std::pow(failures / attempts, record.failing.size()) < kChanceOfWrongBlame;
}

}  // namespace muster

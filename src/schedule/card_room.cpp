#include "schedule/card_room.h"

#include <algorithm>
#include <tuple>

namespace muster {
namespace {

constexpr int kSaturatedLoad = 90;
// A share implies only this part of its memory, so that shares which make one card fit beside small
// users.
constexpr double kImpliedPart = 0.9;

Bytes scaled(Bytes bytes, double factor) {
  return {static_cast<int64_t>(static_cast<double>(bytes.count) * factor)};
}

// Zero for the best card, and for all if the request names none.
size_t rank_of(const GpuRequest& request, const Card& card) {
  return std::ranges::find(request.cards, card.id) - request.cards.begin();
}

// For a card whose size is known.
bool is_among_largest(const GpuRequest& request, const Card& card, const std::vector<Card>& all) {
  return std::ranges::none_of(all, [&](const Card& other) {
    return !other.is_lost && accepts(request, other) && other.health != CardHealth::kSetAside &&
           card.total < scaled(other.total.value_or(Bytes{}), 0.95);
  });
}

// A card is avoided only where there are enough better ones, or the task would wait for ever.
bool is_avoided(const GpuRequest& request, const Card& card, const std::vector<Card>& all) {
  const CardHealth worst = request.avoids_failures ? CardHealth::kGood : CardHealth::kFailing;
  return card.health > worst && std::ranges::count_if(all, [&](const Card& other) {
                                  return other.health < card.health &&
                                         could_hold(request, other, all);
                                }) >= request.count;
}

}  // namespace

bool accepts(const GpuRequest& request, const Card& card) {
  return request.cards.empty() || rank_of(request, card) < request.cards.size();
}

bool could_hold(const GpuRequest& request, const Card& card, const std::vector<Card>& all) {
  if (card.is_lost || !accepts(request, card) || (card.is_slice && request.count > 1)) return false;
  if (!card.total) return true;
  const bool needs_largest = request.overflows >= kOverflowsUntilAlone && request.count == 1;
  return *card.total - card.display_memory >= request.memory &&
         (!needs_largest || is_among_largest(request, card, all));
}

std::vector<Card> when_empty(const std::vector<Card>& cards) {
  std::vector<Card> empty;
  empty.reserve(cards.size());
  for (const Card& card : cards) {
    empty.push_back({.id = card.id,
                     .is_slice = card.is_slice,
                     .is_exclusive = card.is_exclusive,
                     .total = card.total});
  }
  return empty;
}

GpuClaim claim_for(const GpuRequest& request, const Card& card) {
  GpuClaim claim{.share = request.share, .memory = request.memory};
  if (request.wants_empty_card() || card.is_exclusive ||
      (!card.total && request.share == Share{})) {
    return {.share = Share::whole(), .memory = request.memory, .is_alone = true};
  }
  const Bytes usable = scaled(card.total.value_or(Bytes{}) - card.display_memory, kImpliedPart);
  if (request.profile != 0) {
    const GpuNeed& need = request.need;
    if (!need.is_known())
      return {.share = Share::whole(), .memory = scaled(usable, 0.5), .is_alone = true};
    // The margin must not keep a task off a card that it is known to fit.
    claim.memory = std::max(need.peak, std::min(need.peak + need.margin, usable));
    claim.load = need.load;
  } else if (request.memory == Bytes{}) {
    claim.memory = scaled(usable, request.share.fraction());
  }

  if (request.overflows > 0) {
    claim.share =
        std::clamp(Share{2 * claim.share.units}, Share{Share::kUnitsPerCard / 2}, Share::whole());
    claim.memory =
        std::max(claim.memory, std::clamp(scaled(claim.memory, 2), scaled(usable, 0.5), usable));
  }
  return claim;
}

void CardRoom::Use::add(const GpuClaim& claim) {
  ++tasks;
  has_sole_task |= claim.is_alone;
  share.units += claim.share.units;
  memory += claim.memory;
  load += claim.load;
}

CardRoom::CardRoom(const GpuState& state) : state_(&state), uses_(state.cards.size()) {
  for (size_t place = 0; place < uses_.size(); ++place) {
    for (const GpuClaim& claim : state.cards[place].other_runs) uses_[place].add(claim);
  }
}

std::optional<CardPlaces> CardRoom::choose(const GpuRequest& request,
                                           const Preference& preference) const {
  CardPlaces places;
  size_t idle = 0;
  for (size_t place = 0; place < uses_.size(); ++place) {
    idle += is_idle(place) ? 1 : 0;
    const bool is_taken_anyway = preference.worst_health >= state_->cards[place].health;
    if (is_taken_anyway ? has_room(request, place) : fits(request, place)) places.push_back(place);
  }
  const auto is_slice = [&](size_t place) { return state_->cards[place].is_slice; };
  const bool has_only_slices = std::ranges::all_of(places, is_slice);
  if (request.takes_all && !has_only_slices) std::erase_if(places, is_slice);
  if (std::ssize(places) < request.count) return std::nullopt;
  if (request.takes_all && !has_only_slices) return places;

  // Packing fills the fullest card first, so that the others stay or come free.
  const bool packs =
      !request.wants_empty_card() && preference.keep_idle > 0 && idle <= preference.keep_idle;
  std::ranges::stable_sort(places, {}, [&](size_t place) {
    return std::tuple(is_idle(place) == packs, rank_of(request, state_->cards[place]),
                      packs ? -fullness(place) : fullness(place),
                      preference.tie_break != nullptr ? preference.tie_break->fullness(place) : 0);
  });
  places.resize(request.count);
  std::ranges::sort(places);
  return places;
}

void CardRoom::take(const GpuRequest& request, const CardPlaces& places, Bytes peak) {
  for (const size_t place : places) {
    GpuClaim claim = claim_for(request, state_->cards[place]);
    claim.memory = std::max(claim.memory, peak);
    uses_[place].add(claim);
  }
}

bool CardRoom::fits(const GpuRequest& request, size_t place) const {
  return !is_avoided(request, state_->cards[place], state_->cards) && has_room(request, place);
}

bool CardRoom::has_room(const GpuRequest& request, size_t place) const {
  const Card& card = state_->cards[place];
  if (!could_hold(request, card, state_->cards)) return false;
  const Use& use = uses_[place];
  const GpuClaim claim = claim_for(request, card);
  if (use.has_sole_task || (claim.is_alone && use.tasks > 0)) return false;
  if (request.wants_empty_card() && card.has_strangers) return false;
  // Even with --share-gpus, the driver would refuse the task.
  if (card.is_exclusive && card.holders.size() > card.other_runs.size()) return false;
  if (use.share.units + claim.share.units > Share::kUnitsPerCard) return false;
  if (request.profile != 0 && use.tasks > 0 && use.load + card.outside_load >= kSaturatedLoad) {
    return false;
  }
  if (!card.total) return true;

  // What was learned may come from a larger card. No task can expect more than an idle card of the
  // largest size, so it may try.
  if (is_idle(place) && request.memory == Bytes{} && is_among_largest(request, card, state_->cards))
    return true;
  return card.outside_memory + use.memory + claim.memory <= *card.total;
}

bool CardRoom::is_idle(size_t place) const {
  const Card& card = state_->cards[place];
  // With --share-gpus strangers hold up no task, but are still among the holders.
  return uses_[place].tasks == 0 && !card.has_strangers && card.holders.empty() && !card.is_lost;
}

double CardRoom::fullness(size_t place) const {
  const Card& card = state_->cards[place];
  const Use& use = uses_[place];
  if (is_idle(place)) return 0;
  const double memory = card.total > Bytes{}
                            ? static_cast<double>((card.outside_memory + use.memory).count) /
                                  static_cast<double>(card.total->count)
                            : 0;
  return std::max({use.share.fraction(), memory, (use.load + card.outside_load) / 100.0});
}

}  // namespace muster

#include "schedule/card_room.h"

#include <algorithm>
#include <tuple>

namespace muster {
namespace {

constexpr int kSaturatedLoad = 90;
constexpr Bytes kLeastMargin = 128_MiB;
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

Bytes largest_total(const GpuRequest& request, const GpuState& state) {
  Bytes largest;
  for (const Card& card : state.cards) {
    if (card.is_lost || !accepts(request, card)) continue;
    largest = std::max(largest, card.total.value_or(Bytes{}));
  }
  return largest;
}

}  // namespace

bool accepts(const GpuRequest& request, const Card& card) {
  return request.cards.empty() || rank_of(request, card) < request.cards.size();
}

GpuClaim claim_for(const GpuRequest& request, const Card& card, const GpuState& state) {
  GpuClaim claim{.share = request.share, .memory = request.memory};
  if (request.wants_empty_card() || (!card.total && request.share == Share{})) {
    return {.share = Share::whole(), .memory = request.memory, .is_alone = true};
  }
  const Bytes usable = scaled(card.total.value_or(Bytes{}) - card.display_memory, kImpliedPart);
  if (request.profile != 0) {
    const auto known = state.profiles.find(request.profile);
    if (known == state.profiles.end()) {
      return {.share = Share::whole(), .memory = scaled(usable, 0.5), .is_alone = true};
    }
    const Bytes peak = known->second.peak;
    // The margin must not keep a task off a card that it is known to fit.
    claim.memory =
        std::max(peak, std::min(peak + std::max(scaled(peak, 0.1), kLeastMargin), usable));
    claim.load = known->second.load.value_or(0);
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
    if (fits(request, place)) places.push_back(place);
  }
  const auto is_slice = [&](size_t place) { return state_->cards[place].is_slice; };
  const bool has_only_slices = std::ranges::all_of(places, is_slice);
  if (request.count > 1 || (request.takes_all && !has_only_slices)) std::erase_if(places, is_slice);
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
    GpuClaim claim = claim_for(request, state_->cards[place], *state_);
    claim.memory = std::max(claim.memory, peak);
    uses_[place].add(claim);
  }
}

bool CardRoom::fits(const GpuRequest& request, size_t place) const {
  const Card& card = state_->cards[place];
  if (!accepts(request, card)) return false;
  const Use& use = uses_[place];
  const GpuClaim claim = claim_for(request, card, *state_);
  if (card.is_lost || use.has_sole_task || (claim.is_alone && use.tasks > 0)) return false;
  if (request.wants_empty_card() && card.has_strangers) return false;
  if (use.share.units + claim.share.units > Share::kUnitsPerCard) return false;
  if (request.profile != 0 && use.tasks > 0 && use.load + card.outside_load >= kSaturatedLoad) {
    return false;
  }
  if (!card.total) return true;

  const Bytes largest = largest_total(request, *state_);
  const bool is_among_largest = *card.total >= scaled(largest, 0.95);
  if (request.overflows >= kOverflowsUntilAlone && request.count == 1 && !is_among_largest) {
    return false;
  }
  // What was learned may come from a larger card. No task can expect more than an idle card of the
  // largest size, so it may try.
  if (is_idle(place) && is_among_largest && request.memory == Bytes{}) return true;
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

// What fits on the cards, and which card a task gets.
#pragma once

#include <optional>
#include <vector>

#include "model/gpu.h"

namespace muster {

// What a task with this request is charged on this card, before anything has been seen of it.
GpuClaim claim_for(const GpuRequest& request, const Card& card);

// Whether the request can be met on this card at all.
bool accepts(const GpuRequest& request, const Card& card);

// Whether `card`, one of `all`, could take the task once nothing else is on it.
bool could_hold(const GpuRequest& request, const Card& card, const std::vector<Card>& all);

// The cards with nothing on them.
std::vector<Card> when_empty(const std::vector<Card>& cards);

using CardPlaces = std::vector<size_t>;  // In GpuState::cards.

class CardRoom {
 public:
  // Starts with what other runs hold. `state` must outlive this.
  explicit CardRoom(const GpuState& state);

  struct Preference {
    // Sharing tasks spread over idle cards, until no more than this many are left.
    size_t keep_idle = 0;
    // Among equal cards, those come first that are emptiest in this other room.
    const CardRoom* tie_break = nullptr;
    std::optional<CardHealth> worst_health;  // If set, better cards are not waited for.
  };

  // Nothing if the request does not fit.
  std::optional<CardPlaces> choose(const GpuRequest& request, const Preference& preference) const;

  // Whether the card at `place` would do as one of the task's cards.
  bool fits(const GpuRequest& request, size_t place) const;

  // A task is charged the larger of its claim and its `peak`.
  void take(const GpuRequest& request, const CardPlaces& places, Bytes peak);

 private:
  struct Use {
    int tasks = 0;
    bool has_sole_task = false;
    Share share;
    Bytes memory;
    int load = 0;

    void add(const GpuClaim& claim);
  };

  bool has_room(const GpuRequest& request, size_t place) const;
  bool is_idle(size_t place) const;
  double fullness(size_t place) const;

  const GpuState* state_;
  std::vector<Use> uses_;
};

}  // namespace muster

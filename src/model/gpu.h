// GPUs: what tasks ask of them, and how they stand.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/indices.h"

namespace muster {

// A part of one card. Counted in whole units, so that three thirds make exactly one.
struct Share {
  // Divisible by every number up to 16, and by 10,000.
  static constexpr int64_t kUnitsPerCard = 720'720'000;

  int64_t units = 0;

  static constexpr Share whole() { return {kUnitsPerCard}; }
  constexpr double fraction() const { return static_cast<double>(units) / kUnitsPerCard; }
  constexpr auto operator<=>(const Share&) const = default;
};

// After so many overflows a task gets a card to itself.
inline constexpr int kOverflowsUntilAlone = 2;

// What has been seen of one task on a card.
struct GpuProfile {
  Bytes peak;
  std::optional<int> load;  // Percent of the card's time. Known only if the task was alone there.
};

struct GpuReport {
  uint32_t task = 0;  // Its id.
  GpuProfile seen;
};

// What a task with `gpu_memory: auto` is expected to take of a card.
struct GpuNeed {
  Bytes peak;
  Bytes margin;
  int load = 0;

  bool is_known() const { return peak > Bytes{}; }
  bool operator==(const GpuNeed&) const = default;
};

// With a margin of a tenth.
inline GpuNeed need_by(const GpuProfile& seen) {
  return {seen.peak, std::max(Bytes{seen.peak.count / 10}, 128_MiB), seen.load.value_or(0)};
}

struct GpuRequest {
  int count = 0;
  bool takes_all = false;        // Every card with room, and at least `count`.
  Share share;                   // Of each card. Zero where memory alone decides.
  Bytes memory;                  // On each card. Zero if it is not declared.
  uint64_t profile = 0;          // For `auto`: tasks with the same number are learned from.
  GpuNeed need;                  // For `auto`, once the task is placed.
  int overflows = 0;             // How often the task has run out of memory beside others.
  bool avoids_failures = false;  // The task has been moved off a card on which tasks fail.
  // If any: the ids of the only cards that will do, the best first. Not stored.
  std::vector<std::string> cards;

  bool is_wanted() const { return count > 0; }
  bool is_whole() const { return share == Share::whole(); }
  // Whether the task wants a card on which nobody else computes, strangers included.
  bool wants_empty_card() const { return is_whole() || overflows >= kOverflowsUntilAlone; }
};

// What one task takes up of one card.
struct GpuClaim {
  Share share;
  Bytes memory;
  int load = 0;
  bool is_alone = false;  // No other task of ours may be there.

  bool operator==(const GpuClaim&) const = default;
};

// How this run's tasks have fared on a card.
enum class CardHealth : uint8_t {
  kGood,
  kFailing,   // The latest attempt on it has failed.
  kWithheld,  // It gets no task until one that failed on it has ended on another.
  kSetAside,  // Tasks that fail on it succeed on others.
};

struct Card {
  std::string id;     // The same in every run on this machine.
  std::string label;  // As tasks know it.
  std::string name;
  bool is_slice = false;  // Of a card in MIG mode. A task can use only one of these.
  bool is_lost = false;
  bool is_exclusive = false;  // Its compute mode admits one process at a time.
  CardHealth health = CardHealth::kGood;

  // Readings. Empty is unknown.
  std::optional<Bytes> total;
  std::optional<Bytes> used;
  std::optional<int> utilisation;

  // What is on the card besides this run's tasks.
  std::vector<GpuClaim> other_runs;  // The tasks of the user's other runs.
  bool has_strangers = false;        // Someone else computes on the card.
  Bytes outside_memory;              // Of strangers and the display.
  Bytes display_memory;
  int outside_load = 0;
  std::vector<std::string> holders;  // In words: strangers, and then each of `other_runs`.

  int tasks = 0;  // Of this run, on the card.
};

// All that the scheduler knows of the cards at one moment.
struct GpuState {
  std::vector<Card> cards;
  std::map<TaskIndex, Bytes> peaks;      // The most that a running task was seen to hold on a card.
  std::map<TaskIndex, GpuNeed> settled;  // Of running tasks that have long stopped growing.
};

}  // namespace muster

// How one user's runs share a machine: what each holds and waits for, and whose turn it is.
//
// The turn goes to the run that holds the least of whatever it holds most of, and among equals to
// the one that has gone longest without a start. The others keep room for it, by the rule that
// holds within a run: they may pass it for as long as older tasks would keep it out anyway.
//
// Companions, as in companions.h, are the exception. Room is kept for a run's first one out of
// turn, and the open-ended tasks of all runs never take so much that one would be shut out.
#pragma once

#include <string>
#include <vector>

#include "model/resources.h"

namespace muster {

struct Amount {
  int64_t cpus = 0;
  Bytes memory;
};

using CardClaims = std::vector<std::pair<std::string, GpuClaim>>;  // By Card::id.

// Of one running task.
struct HeldRoom {
  Amount amount;
  Instant since;
  CardClaims cards;
  bool is_open_ended = false;
};

// For the ready tasks of one kind, which the run's own limits would let start.
struct WantedRoom {
  Amount amount;  // For each task.
  Instant since;
  int64_t tasks = 1;
  GpuRequest gpu;
  // The cards that would do but for the user's tasks on them. `total` is what others leave of each.
  std::vector<Card> cards;
  bool is_open_ended = false;
  bool is_urgent = false;  // A running task may be waiting for it, and has no other companion.
};

struct RunClaim {
  std::string run;  // Its folder.

  Amount machine;            // As this run sees it.
  std::vector<int> cpu_ids;  // Its affinity mask, in ascending order.
  int cards = 0;             // In its pool.
  Bytes card_memory;         // Of them all.
  // What the run may use. Zero where it has been told to overbook, and so waits for no other run.
  Amount limit;

  Instant last_start;
  std::vector<HeldRoom> held;
  std::vector<WantedRoom> wanted;      // In turn.
  std::vector<WantedRoom> companions;  // Of the open-ended tasks that are held or wanted.

  void set_limit(const Capacity& capacity);  // Once `machine` is set.
  Amount held_by(const Request& request) const;
  Amount awaited_by(const Request& request) const;
};

GpuState without_other_runs(GpuState gpus);
// Puts a request for cards in terms that need none of this run's readings. `alone` is without other
// runs.
void add_wanted_cards(const GpuRequest& request, const GpuState& alone, WantedRoom& wanted);

// What the other runs take from one run, including the room that it must keep for them.
class OtherRuns {
 public:
  OtherRuns() = default;  // There are none.
  OtherRuns(const RunClaim& own, std::vector<RunClaim> others, bool gives_way);

  bool is_empty() const { return runs_.size() <= 1; }

  // Whether a task that awaits `amount` fits beside the run's own `used`. Of the others, only the
  // tasks count that had started by `time`.
  bool leave_room(const Amount& amount, const Amount& used, Instant time = Instant::max()) const;

  // Whether each run's companions would have room beside the open-ended tasks of all. `own` is the
  // run's claim as it would be.
  bool spare_companions(const RunClaim& own) const;

  const CardClaims& kept_cards() const { return kept_cards_; }
  // The run whose turn it is, or else the one that holds most. Empty if there is none.
  std::string foremost() const;

 private:
  bool keep_room(size_t run, const WantedRoom& wanted);

  std::vector<RunClaim>
      runs_;  // The run itself is the first. Kept room is added to what they hold.
  CardClaims kept_cards_;
  std::string turn_;
};

}  // namespace muster

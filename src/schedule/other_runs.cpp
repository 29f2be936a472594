#include "schedule/other_runs.h"

#include <algorithm>
#include <tuple>

#include "schedule/card_room.h"

namespace muster {
namespace {

constexpr int64_t kMostTasksKeptFor = 256;  // Bounds the cost of a decision.

Amount held_at(const RunClaim& run, Instant time) {
  Amount sum;
  for (const HeldRoom& held : run.held) {
    if (held.since > time) continue;
    sum.cpus += held.amount.cpus;
    sum.memory += held.amount.memory;
  }
  return sum;
}

double part_of(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

double largest_share_of(const RunClaim& run) {
  const Amount held = held_at(run, Instant::max());
  int64_t shares = 0;
  Bytes card_memory;
  for (const HeldRoom& task : run.held) {
    for (const auto& [id, claim] : task.cards) {
      shares += claim.share.units;
      card_memory += claim.memory;
    }
  }
  // The CPUs of a run that overbooks them say nothing of its turn for memory and cards.
  return std::max({run.limit.cpus > 0 ? part_of(held.cpus, run.machine.cpus) : 0,
                   part_of(held.memory.count, run.machine.memory.count),
                   part_of(shares, run.cards * Share::kUnitsPerCard),
                   part_of(card_memory.count, run.card_memory.count)});
}

// The CPUs that `other` takes from `run`, of the `held` that it has.
int64_t cpus_taken(const RunClaim& other, int64_t held, const RunClaim& run) {
  // The kernel moves its tasks to the CPUs that `run` cannot use.
  const int64_t apart = std::ranges::count_if(
      other.cpu_ids, [&](int cpu) { return !std::ranges::binary_search(run.cpu_ids, cpu); });
  return std::max<int64_t>(held - apart, 0);
}

bool has_room(const std::vector<RunClaim>& runs, size_t place, const Amount& amount,
              const Amount& used, Instant time) {
  const RunClaim& run = runs[place];
  Amount taken;
  for (const RunClaim& other : runs) {
    if (&other == &run) continue;
    const Amount held = held_at(other, time);
    // A run that overbooks never gives way, and so must not be able to shut another out.
    const int64_t equal_share = used.cpus > 0 ? other.machine.cpus / std::ssize(runs) : 0;
    taken.cpus +=
        cpus_taken(other, other.limit.cpus > 0 ? held.cpus : std::min(held.cpus, equal_share), run);
    taken.memory += held.memory;
  }
  return (amount.cpus == 0 || used.cpus + taken.cpus + amount.cpus <= run.machine.cpus) &&
         (amount.memory == Bytes{} ||
          used.memory + taken.memory + amount.memory <= run.machine.memory);
}

// The wanted cards, with the tasks on them that had started by `time`.
GpuState cards_at(const WantedRoom& wanted, const std::vector<RunClaim>& runs, Instant time) {
  GpuState state{.cards = wanted.cards};
  for (const RunClaim& run : runs) {
    for (const HeldRoom& held : run.held) {
      for (const auto& [id, claim] : held.cards) {
        const auto card = std::ranges::find(state.cards, id, &Card::id);
        if (held.since <= time && card != state.cards.end()) card->other_runs.push_back(claim);
      }
    }
  }
  return state;
}

// Cards that are free now come first, and then those that only later tasks are on.
std::optional<CardClaims> cards_for(const WantedRoom& wanted, const std::vector<RunClaim>& runs) {
  if (!wanted.gpu.is_wanted()) return CardClaims();
  const GpuState present = cards_at(wanted, runs, Instant::max());
  const GpuState older = cards_at(wanted, runs, wanted.since);
  const CardRoom room(present);
  auto places = room.choose(wanted.gpu, {});
  if (!places) places = CardRoom(older).choose(wanted.gpu, {.tie_break = &room});
  if (!places) return std::nullopt;
  CardClaims claims;
  for (const size_t place : *places) {
    const Card& card = present.cards[place];
    claims.emplace_back(card.id, claim_for(wanted.gpu, card));
  }
  return claims;
}

// Whether the companions of the run at `place` would fit, one at a time. Those that are
// open-ended themselves keep their room.
bool companions_fit(std::vector<RunClaim> runs, size_t place, std::vector<WantedRoom> companions) {
  const Instant always = Instant::max();
  std::ranges::stable_sort(companions, std::greater(), &WantedRoom::is_open_ended);
  for (WantedRoom& companion : companions) {
    companion.since = always;
    auto cards = cards_for(companion, runs);
    if (!cards || !has_room(runs, place, companion.amount, held_at(runs[place], always), always))
      return false;
    if (companion.is_open_ended)
      runs[place].held.push_back({companion.amount, {}, std::move(*cards)});
  }
  return true;
}

// Companions that their own run shuts out gain nothing from the wait.
bool spares_all_companions(std::vector<RunClaim> runs) {
  for (RunClaim& run : runs)
    std::erase_if(run.held, [](const HeldRoom& held) { return !held.is_open_ended; });
  std::erase_if(runs, [](const RunClaim& run) { return run.held.empty(); });
  for (size_t place = 0; place < runs.size(); ++place) {
    const auto are_shut_out = [&](const std::vector<WantedRoom>& companions) {
      return !companions_fit(runs, place, companions) &&
             companions_fit({runs[place]}, 0, companions);
    };
    const std::vector<WantedRoom>& all = runs[place].companions;
    if (are_shut_out(all) ||
        std::ranges::any_of(all, [&](const WantedRoom& one) { return are_shut_out({one}); }))
      return false;
  }
  return true;
}

}  // namespace

void RunClaim::set_limit(const Capacity& capacity) {
  const Bytes memory = capacity.memory.value_or(Bytes{});
  limit = {capacity.cpus <= machine.cpus ? capacity.cpus.value_or(0) : 0,
           memory <= machine.memory ? memory : Bytes{}};
}

Amount RunClaim::held_by(const Request& request) const {
  return {request.exclusive ? std::max<int64_t>(limit.cpus, request.cpus) : request.cpus,
          request.memory};
}

Amount RunClaim::awaited_by(const Request& request) const {
  return {limit.cpus > 0 ? held_by(request).cpus : 0,
          limit.memory > Bytes{} ? request.memory : Bytes{}};
}

GpuState without_other_runs(GpuState gpus) {
  for (Card& card : gpus.cards) {
    card.holders.resize(card.holders.size() -
                        std::min(card.other_runs.size(), card.holders.size()));
    card.other_runs.clear();
  }
  return gpus;
}

void add_wanted_cards(const GpuRequest& request, const GpuState& alone, WantedRoom& wanted) {
  if (!request.is_wanted()) return;
  const CardRoom room(alone);
  for (size_t place = 0; place < alone.cards.size(); ++place) {
    if (!room.fits(request, place)) continue;
    const Card& card = alone.cards[place];
    const GpuClaim claim = claim_for(request, card);
    wanted.gpu = {.count = request.count,
                  .share = std::max(wanted.gpu.share, claim.share),
                  .memory = claim.share > Share{} ? request.memory : claim.memory};
    wanted.cards.push_back({.id = card.id, .total = card.total});
    if (card.total) wanted.cards.back().total = *card.total - card.outside_memory;
  }
}

OtherRuns::OtherRuns(const RunClaim& own, std::vector<RunClaim> others, bool gives_way)
    : runs_(std::move(others)) {
  std::erase_if(runs_, [](const RunClaim& run) { return run.held.empty() && run.wanted.empty(); });
  const auto rank_of = [](const RunClaim& run) {
    return std::tuple<double, Instant, const std::string&>(largest_share_of(run), run.last_start,
                                                           run.run);
  };
  std::ranges::sort(runs_, {}, rank_of);
  const size_t ahead = std::ranges::lower_bound(runs_, rank_of(own), {}, rank_of) - runs_.begin();
  runs_.insert(runs_.begin(), own);

  const double equal_share = 1.0 / static_cast<double>(runs_.size());
  for (size_t place = 1; gives_way && place < runs_.size(); ++place) {
    const RunClaim& run = runs_[place];
    const bool has_turn = place <= ahead;
    for (const WantedRoom& wanted : run.wanted) {
      if ((!has_turn && !wanted.is_urgent) || !keep_room(place, wanted)) continue;
      // Where much comes free at once, one task's room would leave nearly all of it to this run.
      for (int64_t kept = 1; has_turn && !wanted.is_open_ended &&
                             kept < std::min(wanted.tasks, kMostTasksKeptFor) &&
                             largest_share_of(run) < equal_share && keep_room(place, wanted);)
        ++kept;
      if (turn_.empty()) turn_ = run.run;
      break;
    }
  }
}

// Gives false if room would be kept in vain: older tasks keep the wanted one out, or it would shut
// out a companion.
bool OtherRuns::keep_room(size_t run, const WantedRoom& wanted) {
  if (!has_room(runs_, run, wanted.amount, held_at(runs_[run], wanted.since), wanted.since))
    return false;
  auto cards = cards_for(wanted, runs_);
  if (!cards) return false;
  runs_[run].held.push_back({wanted.amount, Instant::min(), *cards, wanted.is_open_ended});
  if (wanted.is_open_ended && !spares_all_companions(runs_)) {
    runs_[run].held.pop_back();
    return false;
  }
  kept_cards_.insert(kept_cards_.end(), cards->begin(), cards->end());
  return true;
}

bool OtherRuns::leave_room(const Amount& amount, const Amount& used, Instant time) const {
  return is_empty() || has_room(runs_, 0, amount, used, time);
}

bool OtherRuns::spare_companions(const RunClaim& own) const {
  std::vector<RunClaim> runs = {own};
  if (!is_empty()) runs.insert(runs.end(), runs_.begin() + 1, runs_.end());
  return spares_all_companions(std::move(runs));
}

std::string OtherRuns::foremost() const {
  return !turn_.empty() || is_empty() ? turn_ : runs_.back().run;
}

}  // namespace muster

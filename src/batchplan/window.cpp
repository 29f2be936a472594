// Each member offers the numbers of GPUs on which it can stay inside the window. Taking one offer
// from each is a knapsack in two dimensions, GPUs and batch. Cheaper questions nearly always settle
// it, so they are asked first.
#include "batchplan/window.h"

#include <functional>
#include <utility>

#include "batchplan/sum_table.h"

namespace muster::batchplan {
namespace {

constexpr int64_t kStepsPerDivision = 8;

struct Offer {
  int64_t gpus;
  int64_t least_per_gpu;
  int64_t most_per_gpu;

  int64_t least_batch() const { return gpus * least_per_gpu; }
  int64_t most_batch() const { return gpus * most_per_gpu; }
};

using Offers = std::vector<Offer>;

struct BatchRange {
  int64_t least;
  int64_t most;
};

BatchRange batches_in(const Window& window, const Member& member, const Problem& problem) {
  return {window.slowest.batch_to_keep_up(member.size),
          std::min(window.fastest.batch_within(member.size), problem.most_batch_of(member))};
}

// A member's offers by rising number of GPUs, up to `spare` more than its memory needs.
Offers offers_of(const Member& member, BatchRange batches, int64_t max_gpus, int64_t spare,
                 Effort& effort) {
  Offers offers;
  int64_t gpus = divide_up(batches.least, member.max_per_gpu);
  for (const int64_t last = std::min({max_gpus, batches.most, gpus + spare}); gpus <= last;) {
    effort.spend(2 * kStepsPerDivision);
    const int64_t most_per_gpu = std::min(member.max_per_gpu, batches.most / gpus);
    if (gpus * most_per_gpu < batches.least) {
      gpus = divide_up(batches.least, most_per_gpu);
    } else {
      offers.push_back({gpus, divide_up(batches.least, gpus), most_per_gpu});
      ++gpus;
    }
  }
  return offers;
}

// The smallest batch on these GPUs that a greedy choice finds, if they can hold `wanted` at all.
std::optional<Split> fill_up(const Offers& taken, int64_t wanted) {
  Split split;
  int64_t room = 0;
  for (const Offer& offer : taken) {
    split.push_back({offer.gpus, offer.least_per_gpu});
    room += offer.most_batch() - offer.least_batch();
  }
  const int64_t lack = wanted - batch_of(split);
  if (lack <= 0) return split;
  if (lack > room) return std::nullopt;

  int64_t left = lack;
  const auto room_of = [&](size_t i) { return taken[i].most_per_gpu - split[i].per_gpu; };
  const auto add = [&](size_t i, int64_t per_gpu) {
    split[i].per_gpu += per_gpu;
    left -= per_gpu * split[i].gpus;
  };
  // In proportion first, which keeps the members level. Then the rest, from coarse to fine.
  std::vector<size_t> order;
  for (size_t i = 0; i < split.size(); ++i) {
    add(i, room_of(i) * lack / room);
    if (room_of(i) > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return split[i].gpus; });
  for (const size_t i : order) add(i, std::min(room_of(i), left / split[i].gpus));
  std::erase_if(order, [&](size_t i) { return room_of(i) == 0; });
  if (left > 0) add(order.back(), 1);
  return split;
}

// Each `settle_by` gives true if it leaves nothing more to look for.
class Knapsack {
 public:
  // The search ends with the first split whose batch is at most `small_enough`.
  Knapsack(const Problem& problem, int64_t small_enough, Effort& effort)
      : problem_(problem), small_enough_(small_enough), effort_(effort) {}

  Finding solve(const Window& window) && {
    const bool is_certain =
        !collect_offers(window) || settle_by_gpus() || settle_by_extremes() || settle_by_all_sums();
    return {std::move(best_), is_certain};
  }

 private:
  int64_t extra_gpus(size_t member, const Offer& offer) const {
    return offer.gpus - offers_[member].front().gpus;
  }

  // Gives false if there is plainly no split.
  bool collect_offers(const Window& window) {
    if (!may_hold_split(problem_, window)) return false;
    spare_gpus_ = problem_.gpus;
    for (const Member& member : problem_.members) {
      const BatchRange& batches = batches_.emplace_back(batches_in(window, member, problem_));
      base_batch_ += batches.least;
      top_batch_ += batches.most;
      spare_gpus_ -= divide_up(batches.least, member.max_per_gpu);
    }
    for (size_t i = 0; i < batches_.size(); ++i) {
      const Member& member = problem_.members[i];
      offers_.push_back(offers_of(member, batches_[i], problem_.max_gpus, spare_gpus_, effort_));
      if (offers_[i].empty()) return false;
      spare_gpus_ -= offers_[i].front().gpus - divide_up(batches_[i].least, member.max_per_gpu);
    }
    return true;
  }

  // Keeps the best split so far, and tells whether that is small enough.
  bool consider(std::optional<Split> split) {
    if (!split || batch_of(*split) > problem_.most_batch) return false;
    if (!best_ || batch_of(*split) < batch_of(*best_)) best_ = std::move(split);
    return batch_of(*best_) <= small_enough_;
  }

  // Can the GPUs be shared out at all? If so, any way of doing it may give a fitting batch.
  bool settle_by_gpus() {
    SumTable::Groups moves(offers_.size());
    for (size_t i = 0; i < offers_.size(); ++i) {
      moves[i].reserve(offers_[i].size());
      for (const Offer& offer : offers_[i]) moves[i].push_back({0, extra_gpus(i, offer)});
    }
    const Move goal{0, spare_gpus_};
    effort_.spend(SumTable::cost(moves, goal).value());
    const SumTable table(moves, goal);
    if (!table.reaches(goal)) return true;
    Offers taken;
    for (const size_t index : table.way_to(goal)) taken.push_back(offers_[taken.size()][index]);
    return consider(fill_up(taken, problem_.least_batch));
  }

  // The least and the most batch that the GPUs allow.
  bool settle_by_extremes() {
    int64_t steps = 0;
    for (const Offers& offers : offers_) steps += (std::ssize(offers) + 1) * (spare_gpus_ + 1);

    if (!effort_.affords(steps)) return false;
    const Offers least = cheapest([](const Offer& offer) { return offer.least_batch(); });
    if (consider(fill_up(least, problem_.least_batch))) return true;
    if (batch_of(fill_up(least, 0).value()) >= problem_.least_batch) return true;

    effort_.spend(steps);
    const Offers most = cheapest([](const Offer& offer) { return -offer.most_batch(); });
    std::optional<Split> split = fill_up(most, problem_.least_batch);
    return !split || consider(std::move(split));
  }

  // The offers that take all the GPUs at the least cost. There must be some that take them all.
  template <typename Cost>
  Offers cheapest(Cost cost_of) const {
    // By the number of members served, and the number of spare GPUs that they took.
    std::vector costs(offers_.size() + 1, std::vector(spare_gpus_ + 1, kNoLimit));
    costs[0][0] = 0;
    for (size_t i = 0; i < offers_.size(); ++i) {
      const int64_t* before = costs[i].data();
      int64_t* after = costs[i + 1].data();
      for (const Offer& offer : offers_[i]) {
        const int64_t extra = extra_gpus(i, offer);
        const int64_t cost = cost_of(offer);
        for (int64_t used = extra, last = spare_gpus_; used <= last; ++used) {
          after[used] = std::min(after[used], before[used - extra] + cost);
        }
      }
    }
    Offers taken(offers_.size());
    int64_t used = spare_gpus_;
    for (size_t i = offers_.size(); i-- > 0;) {
      taken[i] = *std::ranges::find_if(offers_[i], [&](const Offer& offer) {
        return costs[i][used - extra_gpus(i, offer)] + cost_of(offer) == costs[i + 1][used];
      });
      used -= extra_gpus(i, taken[i]);
    }
    return taken;
  }

  // Every pair of GPUs and batch that can be reached, below the best batch so far.
  bool settle_by_all_sums() {
    const int64_t ceiling =
        best_ ? batch_of(*best_) - 1 : std::min(problem_.most_batch, top_batch_);
    const Move corner{spare_gpus_, ceiling - base_batch_};
    if (corner.right < 0) return true;
    const std::optional<SumTable::Groups> moves = all_moves(corner);
    const std::optional<int64_t> cost = moves ? SumTable::cost(*moves, corner) : std::nullopt;
    if (!cost || !effort_.affords(*cost)) return false;

    const SumTable table(*moves, corner);
    Move goal{spare_gpus_, std::max<int64_t>(0, problem_.least_batch - base_batch_)};
    while (goal.right <= corner.right && !table.reaches(goal)) ++goal.right;
    if (goal.right > corner.right) return true;
    best_.emplace();
    for (const size_t index : table.way_to(goal)) {
      const size_t i = best_->size();
      const int64_t gpus = offers_[i].front().gpus + (*moves)[i][index].down;
      best_->push_back({gpus, (batches_[i].least + (*moves)[i][index].right) / gpus});
    }
    return true;
  }

  // Gives nothing if there are too many moves.
  std::optional<SumTable::Groups> all_moves(Move corner) const {
    constexpr int64_t kMostMoves = 1 << 20;
    SumTable::Groups moves(offers_.size());
    if (!SumTable::cost(moves, corner)) return std::nullopt;
    int64_t count = 0;
    for (size_t i = 0; i < offers_.size(); ++i) {
      for (const Offer& offer : offers_[i]) {
        const int64_t last = std::min(offer.most_batch(), batches_[i].least + corner.right);
        for (int64_t batch = offer.least_batch(); batch <= last; batch += offer.gpus) {
          if (++count > kMostMoves) return std::nullopt;
          effort_.spend(kStepsPerDivision);
          moves[i].push_back({extra_gpus(i, offer), batch - batches_[i].least});
        }
      }
    }
    return moves;
  }

  const Problem& problem_;
  const int64_t small_enough_;
  Effort& effort_;

  std::vector<BatchRange> batches_;  // By member, as is offers_.
  std::vector<Offers> offers_;
  int64_t base_batch_ = 0;  // With top_batch_, the sums of the members' least and most batch.
  int64_t top_batch_ = 0;
  int64_t spare_gpus_ = 0;  // What is left when each member takes its first offer.
  std::optional<Split> best_;
};

}  // namespace

Window widest_window(const Problem& problem) {
  Window window{{1, 1}, {0, 1}};
  for (const Member& member : problem.members) {
    const Pace fastest{problem.most_batch_of(member), member.size};
    window = {std::min(window.slowest, Pace{1, member.size}), std::max(window.fastest, fastest)};
  }
  return window;
}

Window window_of(const Problem& problem, const Split& split) {
  const auto pace_of = [&](size_t i) { return Pace{split[i].batch(), problem.members[i].size}; };
  Window window{pace_of(0), pace_of(0)};
  for (size_t i = 1; i < split.size(); ++i) {
    window = {std::min(window.slowest, pace_of(i)), std::max(window.fastest, pace_of(i))};
  }
  return window;
}

bool may_hold_split(const Problem& problem, const Window& window) {
  BatchRange total{0, 0};
  int64_t gpus = 0;
  for (const Member& member : problem.members) {
    const BatchRange batches = batches_in(window, member, problem);
    if (batches.least > batches.most) return false;
    total = {total.least + batches.least, total.most + batches.most};
    gpus += divide_up(batches.least, member.max_per_gpu);
  }
  return gpus <= problem.gpus && total.most >= std::max(problem.least_batch, problem.gpus) &&
         total.least <= problem.most_batch;
}

Finding find_any_split(const Problem& problem, const Window& window, Effort& effort) {
  return Knapsack(problem, problem.most_batch, effort).solve(window);
}

Finding find_smallest_split(const Problem& problem, const Window& window, Effort& effort) {
  return Knapsack(problem, problem.least_batch, effort).solve(window);
}

}  // namespace muster::batchplan

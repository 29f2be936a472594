// A split's spread depends only on its slowest and its fastest pace, so this is a branch and bound
// over such pairs. A box holds a range for each of the two. If its widest window has no split, none
// of its windows has; and none has less spread than its narrowest. Boxes are halved, the most
// promising first, until they are single windows.
#include "batchplan/search.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <utility>

#include "batchplan/window.h"

namespace muster::batchplan {
namespace {

constexpr int64_t kStepsPerBox = 1'000;
constexpr int64_t kStepsPerMember = 40;

// The paces that some member can have, from `first` to `last`.
struct Side {
  Pace first;
  Pace last;

  bool is_single() const { return first == last; }
  double width() const { return is_single() ? 0 : last.value() / first.value(); }
};

struct Box {
  Side slowest;
  Side fastest;
  bool is_checked;  // The box's widest window has been tried.
  double spread_bound = std::max(1.0, fastest.first.value() / slowest.last.value());

  Window widest() const { return {slowest.first, fastest.last}; }
  Fraction least_spread() const {
    return fastest.first < slowest.last ? Fraction{} : Window{slowest.last, fastest.first}.spread();
  }
};

// Among equally promising boxes the slower goes first, since it has the smaller batch.
struct IsLater {
  bool operator()(const Box& a, const Box& b) const {
    return std::tie(a.spread_bound, a.slowest.first, a.fastest.first) >
           std::tie(b.spread_bound, b.slowest.first, b.fastest.first);
  }
};

class Search {
 public:
  Search(const Problem& problem, std::optional<Fraction> ceiling, Effort& effort)
      : problem_(problem), effort_(effort), ceiling_(ceiling) {}

  Outcome run() && {
    const Window all = widest_window(problem_);
    boxes_.push({{all.slowest, all.fastest}, {all.slowest, all.fastest}, false});
    while (!boxes_.empty()) {
      const Box box = boxes_.top();
      boxes_.pop();
      if (!could_improve(box)) continue;
      if (effort_.is_spent()) {
        leave_open(box);
        break;
      }
      explore(box);
    }
    if (bound_ && ceiling_ && *bound_ > ceiling_->value() * (1 + 1e-12)) bound_.reset();
    if (bound_ && ceiling_) bound_ = std::min(*bound_, ceiling_->value());
    return {std::move(best_), bound_};
  }

 private:
  bool could_improve(const Box& box) const {
    if (!ceiling_) return true;
    const std::strong_ordering order = box.least_spread() <=> *ceiling_;
    if (std::is_neq(order) || !best_) return std::is_lteq(order);
    int64_t least_batch = 0;
    for (const Member& member : problem_.members) {
      least_batch += box.slowest.first.batch_to_keep_up(member.size);
    }
    return std::max(least_batch, problem_.least_batch) < batch_of(*best_);
  }

  void explore(const Box& box) {
    effort_.spend(kStepsPerBox + kStepsPerMember * std::ssize(problem_.members));
    if (box.slowest.is_single() && box.fastest.is_single()) {
      Finding finding = find_smallest_split(problem_, box.widest(), effort_);
      if (finding.split) consider(std::move(*finding.split));
      if (!finding.is_certain) leave_open(box);
      return;
    }
    if (!box.is_checked && is_empty(box.widest())) return;
    if (box.slowest.width() > box.fastest.width()) {
      const auto [lower, upper] = halve(box.slowest);
      push({lower, box.fastest, true});
      push({upper, box.fastest, false});
    } else {
      const auto [lower, upper] = halve(box.fastest);
      push({box.slowest, lower, false});
      push({box.slowest, upper, true});
    }
  }

  // A window that is much wider than the ceiling is slow to search and seldom empty, so it gets
  // only the quick test until it has been halved.
  bool is_empty(const Window& window) {
    if (ceiling_ && window.spread().value() > ceiling_->value() * ceiling_->value()) {
      return !may_hold_split(problem_, window);
    }
    Finding finding = find_any_split(problem_, window, effort_);
    if (!finding.split) return finding.is_certain;
    consider(std::move(*finding.split));
    return false;
  }

  void push(const Box& box) {
    if (box.slowest.first <= box.fastest.last && could_improve(box)) boxes_.push(box);
  }

  // The paces are too many to list, so this looks for each member's nearest to the middle.
  std::pair<Side, Side> halve(const Side& side) const {
    const double middle = std::sqrt(side.first.value() * side.last.value());
    Side lower{side.first, side.first};
    for (const Member& member : problem_.members) {
      const double batch = std::min(middle * static_cast<double>(member.size),
                                    static_cast<double>(problem_.most_batch_of(member)));
      const Pace pace{static_cast<int64_t>(batch), member.size};
      if (pace > lower.last && pace < side.last) lower.last = pace;
    }
    Side upper{side.last, side.last};
    for (const Member& member : problem_.members) {
      const Pace pace{lower.last.batch_within(member.size) + 1, member.size};
      if (pace.batch <= problem_.most_batch_of(member)) upper.first = std::min(upper.first, pace);
    }
    return {lower, upper};
  }

  void consider(Split split) {
    const Fraction spread = window_of(problem_, split).spread();
    if (ceiling_ && spread > *ceiling_) return;
    if (best_ && spread == ceiling_ && batch_of(split) >= batch_of(*best_)) return;
    ceiling_ = spread;
    best_ = std::move(split);
  }

  void leave_open(const Box& box) {
    bound_ = std::min(box.spread_bound, bound_.value_or(INFINITY));
  }

  const Problem& problem_;
  Effort& effort_;
  std::priority_queue<Box, std::vector<Box>, IsLater> boxes_;
  std::optional<Split> best_;
  std::optional<Fraction> ceiling_;  // The spread of best_, once there is one.
  std::optional<double> bound_;      // The least spread_bound of the boxes left open.
};

}  // namespace

// A member's batch is whole, so it may be well ahead of the slowest pace. That pace must then rise
// to be within the spread of it, which moves other members on in their turn.
int64_t least_gpus_for(const Problem& problem, double spread, Effort& effort) {
  constexpr double kSafe = 1 - 1e-13;  // Rounding must only ever lower the bound.
  double total_size = 0;
  for (const Member& member : problem.members) total_size += static_cast<double>(member.size);
  double slowest = static_cast<double>(problem.least_batch) / total_size / spread;
  for (;;) {
    effort.spend(kStepsPerMember * std::ssize(problem.members));
    int64_t gpus = 0;
    int64_t total = 0;
    double fastest = 0;
    for (const Member& member : problem.members) {
      const double batch = std::ceil(slowest * kSafe * static_cast<double>(member.size));
      if (batch > static_cast<double>(problem.most_batch_of(member))) return kNoLimit;
      const Pace pace{static_cast<int64_t>(std::max(1.0, batch)), member.size};
      gpus += divide_up(pace.batch, member.max_per_gpu);
      total += pace.batch;
      fastest = std::max(fastest, pace.value());
    }
    if (total > problem.most_batch) return kNoLimit;
    if (fastest / spread <= slowest || gpus > problem.gpus || effort.is_spent()) return gpus;
    slowest = fastest / spread;
  }
}

Outcome find_best_split(const Problem& problem, std::optional<Fraction> ceiling, Effort& effort) {
  return Search(problem, ceiling, effort).run();
}

}  // namespace muster::batchplan

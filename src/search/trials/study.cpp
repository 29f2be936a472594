#include "search/trials/study.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster::search {
namespace {

// A program that succeeds without the metric is unlikely ever to give it. One that fails may only
// have met a bad part of the space.
constexpr int64_t kMostSilentAtFirst = 3;
constexpr int64_t kMostWithoutMetricAtFirst = 8;

}  // namespace

void Study::add(Entry trial) {
  tally(trial.score, 1);
  trials_.push_back(std::move(trial));
  offer(trials_.size() - 1);
}

void Study::rescore(int64_t number, Score score) {
  const size_t place = place_of(number);
  tally(trials_[place].score, -1);
  tally(score, 1);
  trials_[place].score = std::move(score);
  best_ == place ? find_best() : offer(place);
}

void Study::drop(int64_t number) {
  const size_t place = place_of(number);
  tally(trials_[place].score, -1);
  trials_.erase(trials_.begin() + static_cast<ptrdiff_t>(place));
  find_best();
}

size_t Study::place_of(int64_t number) const {
  return std::ranges::lower_bound(trials_, number, {}, &Entry::number) - trials_.begin();
}

void Study::find_best() {
  best_.reset();
  for (size_t place = 0; place < trials_.size(); ++place) offer(place);
}

void Study::tally(const Score& score, int by) {
  const bool is_running = score.fate == Score::Fate::kRunning;
  (score.is_stale && !is_running ? stale_ : counts_[static_cast<size_t>(score.fate)]) += by;
  if ((score.repeats > 0 && score.fate != Score::Fate::kFailed) ||
      score.fate == Score::Fate::kCutShort || score.fate == Score::Fate::kDiverged)
    with_values_ += by;
}

// The earlier wins a tie.
void Study::offer(size_t place) {
  const Score& score = trials_[place].score;
  if (!score.competes()) return;
  const Entry* known = best();
  if (known == nullptr || is_better(score.value, known->score.value, rule_->goal) ||
      (score.value == known->score.value && trials_[place].number < known->number))
    best_ = place;
}

Study::Course Study::course() const {
  const Entry* leader = best();
  if (leader != nullptr && rule_->target &&
      !is_better(*rule_->target, leader->score.value, rule_->goal))
    return Course::kReachedTarget;
  if (std::ssize(trials_) >= rule_->samples) return Course::kHasAllTrials;
  if (rule_->used_up.contains(rule_->key_of(split_))) return Course::kUsedUp;
  const int64_t silent = count(Score::Fate::kSilent);
  if (with_values_ > 0 || !rule_->awaits_results() ||
      (silent < kMostSilentAtFirst &&
       silent + count(Score::Fate::kFailed) < kMostWithoutMetricAtFirst))
    return Course::kGoesOn;
  return count(Score::Fate::kRunning) > 0 ? Course::kWaits : Course::kLacksMetric;
}

bool Study::lacks_metric() const {
  return !rule_->metric.empty() && with_values_ == 0 && !draws_more() &&
         count(Score::Fate::kRunning) == 0 &&
         count(Score::Fate::kSilent) + count(Score::Fate::kFailed) > 0;
}

SearchStanding Study::standing() const {
  return {fmt::format("{}: {}", title(), progress_text()), best_text()};
}

std::string Study::title() const {
  return split_ == Params() ? "search" : label_of("search for", split_);
}

std::string Study::progress_text() const {
  const int64_t drawn = std::ssize(trials_);
  const int64_t ended = drawn - count(Score::Fate::kRunning);
  const int64_t total = drawn + trials_to_come();
  std::string text = ended < total
                         ? fmt::format("{} of {}", with_commas(ended), count_of(total, "trial"))
                         : count_of(total, "trial");
  const auto mention = [&](int64_t number, std::string_view what) {
    if (number > 0) text += fmt::format(", {} {}", with_commas(number), what);
  };
  mention(count(Score::Fate::kCutShort), "cut short");
  mention(count(Score::Fate::kDiverged), "diverged");
  mention(count(Score::Fate::kFailed), "failed");
  mention(count(Score::Fate::kCancelled), "cancelled");
  if (!rule_->metric.empty()) mention(count(Score::Fate::kSilent), "without the metric");
  mention(stale_, "stale");
  switch (course()) {
    case Course::kReachedTarget: return text + "; the target is reached";
    case Course::kUsedUp: return text + "; no other setting is left";
    case Course::kLacksMetric: return text + "; stopped, since none has given a result";
    default: return text;
  }
}

std::string Study::best_text() const {
  const Entry* leader = best();
  if (leader == nullptr) return "";
  const Score& score = leader->score;
  return label_of(
      fmt::format("best {} {:.6g}{} in trial {}:", printable(rule_->metric), score.value,
                  score.repeats > 1 ? fmt::format(" (mean of {})", score.repeats) : "",
                  leader->number),
      leader->setting);
}

}  // namespace muster::search

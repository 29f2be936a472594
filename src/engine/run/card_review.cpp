#include "engine/run/card_review.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "worker/supervisor/last_words.h"

namespace muster {

void CardReview::review(TaskIndex task, const Allocation& allocation, Outcome& outcome) {
  if (allocation.cards.empty() || executor_.is_queue()) return;
  has_news_ = true;
  if (outcome.ending == Ending::kStopped ||
      (outcome.ending == Ending::kExited && outcome.exit_code == 0)) {
    faults_.succeeded(task, allocation);
  } else if (outcome.ending == Ending::kExited || outcome.ending == Ending::kStalled) {
    review_failure(task, allocation, outcome);
  } else {
    forget(task);
  }
}

void CardReview::review_failure(TaskIndex task, const Allocation& allocation, Outcome& outcome) {
  const LastWords words = last_words_in(campaign.dir_of(campaign.tasks[task]));
  // A card is not at fault for being small, or for running beside a task with the same port.
  if (words.gpu_is_full || (words.port_is_taken && !words.gpu_is_faulty)) return forget(task);
  if (faults_.failed(task, allocation, executor_.cards().cards, words.gpu_is_faulty)) {
    outcome.ending = Ending::kMoved;
    outcome.reason += fmt::format(" on {}, which may be at fault; it is to try another",
                                  name_of(allocation.cards));
    ledger_.avoid_failing_cards(task);
  } else if (const auto owed = owed_retries_.find(task); owed != owed_retries_.end()) {
    if (--owed->second == 0) owed_retries_.erase(owed);
    outcome.ending = Ending::kMoved;
    outcome.reason += "; it gets back a retry that a faulty GPU has cost it";
  }
}

void CardReview::draw_conclusions(int64_t failures_left) {
  if (!std::exchange(has_news_, false)) return;
  for (const CardFaults::Blame& blame : faults_.take_blames()) act_on(blame);
  for (const Card& card : executor_.cards().cards)
    executor_.rate_card(card.id, faults_.health_of(card.id, failures_left));
}

void CardReview::act_on(const CardFaults::Blame& blame) {
  int64_t reopened = 0;
  int64_t left_failed = 0;
  for (const auto& [task, failures] : blame.charged) {
    const State state = campaign.tasks[task].progress.state;
    if (!has_ended(state)) owed_retries_[task] += failures;
    if (state == State::kFailed) ++(ledger_.reopen(task) ? reopened : left_failed);
  }
  std::string message = fmt::format(
      "{} {}: {} failed on it, and what failed there has succeeded on another",
      name_of({blame.card}),
      blame.sets_aside ? "is set aside for this launch" : "may be at fault, and is tried again",
      count_of(static_cast<int64_t>(blame.tasks), "task"));
  if (reopened > 0) message += fmt::format("; running {} again", count_of(reopened, "failed task"));
  if (left_failed > 0)
    message += fmt::format("; the next launch runs {} again", count_of(left_failed, "failed task"));
  if (!blame.sets_aside) return observer.note(message);
  observer.warn(message, "look at it with nvidia-smi; --devices leaves it out of later launches");
}

std::string CardReview::name_of(const std::vector<std::string>& ids) const {
  std::vector<std::string> labels;
  for (const Card& card : executor_.cards().cards) {
    if (std::ranges::count(ids, card.id) > 0) labels.push_back(card.label);
  }
  return fmt::format("{} {}", labels.size() == 1 ? "GPU" : "GPUs", join(labels, ", "));
}

}  // namespace muster

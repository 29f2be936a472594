#include "engine/run/card_review.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "worker/supervisor/last_words.h"

namespace muster {

CardReview::Ground CardReview::ground_of(const AttemptStarted& start) {
  if (!executor_.is_queue() && !start.allocation.cards.empty()) return {&cards_, start.allocation};
  if (executor_.remote_parts() == nullptr || start.allocation.request.nodes > 1) return {};
  if (start.allocation.cards.empty())
    return {&hosts_, {.request = {.gpu = {.count = 1}}, .cards = {start.host}}};
  Ground ground{&cards_, start.allocation};
  for (std::string& id : ground.allocation.cards) id = fmt::format("{}/{}", start.host, id);
  return ground;
}

const std::vector<Card>& CardReview::pool_of(const Suspects& suspects) const {
  const Executor::RemoteParts* parts = executor_.remote_parts();
  if (parts == nullptr) return executor_.cards().cards;
  return suspects.are_hosts ? parts->hosts : parts->cards;
}

void CardReview::started(TaskIndex task, const AttemptStarted& start) {
  if (const Ground ground = ground_of(start); ground.suspects != nullptr)
    ground.suspects->faults.started(task, ground.allocation);
}

void CardReview::forget(TaskIndex task) {
  for (Suspects* suspects : {&cards_, &hosts_})
    suspects->has_news |= suspects->faults.ended_otherwise(task);
}

void CardReview::review(TaskIndex task, const AttemptStarted& start, Outcome& outcome) {
  const Ground ground = ground_of(start);
  if (ground.suspects == nullptr) return;
  CardFaults& faults = ground.suspects->faults;
  ground.suspects->has_news |= faults.has_suspects();
  if (outcome.ending == Ending::kStopped ||
      (outcome.ending == Ending::kExited && outcome.exit_code == 0)) {
    faults.succeeded(task, ground.allocation);
  } else if (outcome.ending == Ending::kExited || outcome.ending == Ending::kStalled) {
    ground.suspects->has_news = true;
    review_failure(task, ground, outcome);
  } else {
    forget(task);
  }
}

void CardReview::review_failure(TaskIndex task, const Ground& ground, Outcome& outcome) {
  Suspects& suspects = *ground.suspects;
  const LastWords words = last_words_in(campaign.dir_of(campaign.tasks[task]));
  // A card is not at fault for being small, or for running beside a task with the same port.
  if (words.gpu_is_full || (words.port_is_taken && !words.gpu_is_faulty)) return forget(task);
  if (suspects.faults.failed(task, ground.allocation, pool_of(suspects), words.gpu_is_faulty)) {
    outcome.ending = Ending::kMoved;
    outcome.reason += fmt::format(" on {}, which may be at fault; it is to try another",
                                  name_of(suspects, ground.allocation.cards));
    ledger_.avoid_failing_cards(task);
  } else if (const auto owed = owed_retries_.find(task); owed != owed_retries_.end()) {
    if (--owed->second == 0) owed_retries_.erase(owed);
    outcome.ending = Ending::kMoved;
    outcome.reason += fmt::format("; it gets back a retry that a faulty {} has cost it",
                                  suspects.are_hosts ? "node" : "GPU");
  }
}

void CardReview::draw_conclusions(int64_t failures_left) {
  for (Suspects* suspects : {&cards_, &hosts_}) {
    if (!std::exchange(suspects->has_news, false)) continue;
    for (const CardFaults::Blame& blame : suspects->faults.take_blames()) act_on(*suspects, blame);
    for (const Card& card : pool_of(*suspects))
      executor_.rate_card(card.id, suspects->faults.health_of(card.id, failures_left));
  }
}

void CardReview::act_on(const Suspects& suspects, const CardFaults::Blame& blame) {
  int64_t reopened = 0;
  int64_t left_failed = 0;
  for (const auto& [task, failures] : blame.charged) {
    const State state = campaign.tasks[task].progress.state;
    if (!has_ended(state)) owed_retries_[task] += failures;
    if (state == State::kFailed) ++(ledger_.reopen(task) ? reopened : left_failed);
  }
  std::string message = fmt::format(
      "{} {}: {} failed on it, and what failed there has succeeded on another",
      name_of(suspects, {blame.card}),
      blame.sets_aside ? "is set aside for this launch" : "may be at fault, and is tried again",
      count_of(static_cast<int64_t>(blame.tasks), "task"));
  if (reopened > 0) message += fmt::format("; running {} again", count_of(reopened, "failed task"));
  if (left_failed > 0)
    message += fmt::format("; the next launch runs {} again", count_of(left_failed, "failed task"));
  if (!blame.sets_aside) return observer.note(message);
  observer.warn(message,
                executor_.is_queue()
                    ? "tell the site, and keep later launches off that node"
                    : "look at it with nvidia-smi; --devices leaves it out of later launches");
}

std::string CardReview::name_of(const Suspects& suspects,
                                const std::vector<std::string>& ids) const {
  if (suspects.are_hosts) return "node " + join(ids, ", ");
  std::vector<std::string> labels;
  for (const Card& card : pool_of(suspects)) {
    if (std::ranges::count(ids, card.id) > 0) labels.push_back(card.label);
  }
  return fmt::format("{} {}", labels.size() == 1 ? "GPU" : "GPUs", join(labels, ", "));
}

}  // namespace muster

#include "worker/gpu_allocator.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "model/command.h"
#include "os/events.h"
#include "os/process.h"
#include "schedule/card_room.h"
#include "worker/named_cards.h"
#include "worker/supervisor/last_words.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// Samples are dense just after a change, when tasks take their memory and give it back.
constexpr Duration kShortestSampleInterval = 20ms;
constexpr Duration kQueueInterval = 250ms;
constexpr Duration kLongestSampleInterval = 1s;
constexpr Duration kLongestDecision = 2s;

void add_sharing_variables(const GpuRequest& gpu, Variables& env) {
  if (!gpu.is_wanted() || gpu.is_whole()) return;

  // Left to themselves, TensorFlow and JAX take most of a card at their first step.
  if (!os::variable("TF_FORCE_GPU_ALLOW_GROWTH")) offer(env, "TF_FORCE_GPU_ALLOW_GROWTH", "true");
  if (!os::variable("XLA_PYTHON_CLIENT_PREALLOCATE"))
    offer(env, "XLA_PYTHON_CLIENT_PREALLOCATE", "false");
}

}  // namespace

GpuAllocator::GpuAllocator(const Campaign& campaign, const GpuOptions& options,
                           RunObserver& observer)
    : campaign_(campaign), observer_(observer), options_(options) {
  if (options.leaves_cards_alone) return;
  shows_named_cards_ = shows_named_cards(campaign, options.devices);
  if (!shows_named_cards_ && !may_want_cards(campaign)) return;
  monitor_ = std::make_unique<GpuMonitor>(pool_choice_here(options.devices), options.shares_with);
  sample();
}

void GpuAllocator::describe(Capacity& capacity) const {
  if (!monitor_) return;
  capacity.cards = state_.cards;
  capacity.why_no_cards = monitor_->pool().why_empty;
}

void GpuAllocator::tell_notes() const {
  if (!options_.leaves_cards_alone) {
    tell_of_named_cards(campaign_, options_.devices,
                        os::variable("CUDA_VISIBLE_DEVICES").value_or(""), observer_);
  }
  if (!monitor_ || state_.cards.empty()) return;
  for (const std::string& note : monitor_->notes()) observer_.note("note: " + note);
}

std::optional<os::Fd> GpuAllocator::begin_decision() {
  if (!monitor_) return os::Fd();
  if (options_.has_cards_to_itself && options_.shares_with.empty()) {
    sample();
    return os::Fd();
  }
  auto lock = monitor_->board().try_lock();
  if (lock) {
    locked_out_since_.reset();
    sample();
  } else if (!locked_out_since_) {
    locked_out_since_ = os::now();
  } else if (os::now() - *locked_out_since_ > kLongestDecision &&
             !std::exchange(has_told_of_lock_, true)) {
    observer_.warn("waiting for another of your runs to finish choosing GPUs",
                   "if you have suspended one with Ctrl-Z, let it go on");
  }
  return lock;
}

void GpuAllocator::add_variables(TaskIndex task, const Allocation& allocation,
                                 Variables& env) const {
  if (options_.leaves_names_alone) return add_sharing_variables(allocation.request.gpu, env);
  // Inside an allocation, the ranks of an MPI program have the cards of their own nodes.
  if (allocation.request.nodes > 1) return;
  const GpuWish wish = campaign_.step_of(campaign_.tasks[task]).gpu_wish;
  if (wish == GpuWish::kInherited && !shows_named_cards_) return;
  const bool sees_all = shows_named_cards_ && wish != GpuWish::kStated;
  std::vector<std::string> labels;
  for (const Card& card : state_.cards) {
    if (sees_all || std::ranges::count(allocation.cards, card.id) > 0) labels.push_back(card.label);
  }
  offer(env, "CUDA_VISIBLE_DEVICES", join(labels, ","));
  if (labels.empty()) return;
  if (monitor_->pool().needs_pci_order) {
    std::erase_if(env, [](const auto& variable) { return variable.first == "CUDA_DEVICE_ORDER"; });
    offer(env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  }
  add_sharing_variables(allocation.request.gpu, env);
}

void GpuAllocator::claim(TaskIndex task, const AttemptStarted& start, const std::string& journal,
                         bool is_adopted) {
  if (!monitor_ || start.allocation.cards.empty()) return;
  last_change_ = os::now();
  const GpuRequest& request = start.allocation.request.gpu;
  // The claim of an `auto` task has a margin, which must not be taken for its peak.
  const Bytes peak = is_adopted && request.profile == 0 ? posted_memory(start.supervisor) : Bytes{};
  const Holding fresh{
      .allocation = start.allocation,
      .posted = {start.supervisor, journal,
                 fmt::format("task {} of {}", campaign_.tasks[task].id, campaign_.run_dir)},
      .seen = GpuObservation(last_change_, peak),
      .is_adopted = is_adopted,
      .had_company = is_adopted && !request.is_whole()};
  Holding& holding = holdings_.insert_or_assign(task, fresh).first->second;
  for (auto& [other_task, other] : holdings_) {
    const bool is_beside =
        other_task != task &&
        std::ranges::find_first_of(other.allocation.cards, start.allocation.cards) !=
            other.allocation.cards.end();
    other.had_company |= is_beside;
    holding.had_company |= is_beside;
  }
  post(holding);
}

// What an earlier runner charged a task, which may have given back much of it since.
Bytes GpuAllocator::posted_memory(const std::string& token) const {
  Bytes most;
  const PostedClaim claim = monitor_->board().find(token).value_or(PostedClaim());
  for (const auto& [id, held] : claim.cards) most = std::max(most, held.memory);
  return most;
}

void GpuAllocator::release(TaskIndex task, Outcome& outcome) {
  const auto found = holdings_.find(task);
  if (found == holdings_.end()) return;
  const bool succeeded = outcome.exit_code == 0 || outcome.ending == Ending::kStopped ||
                         outcome.ending == Ending::kSaved;
  if (!succeeded && (outcome.ending == Ending::kExited || outcome.ending == Ending::kOverflowed)) {
    sample();  // Whoever crowded the task out may have come since the last sample.
    judge_overflow(task, found->second, outcome);
  }
  if (succeeded && outcome.ending != Ending::kCancelled) report_success(task, found->second);
  report_overuse(task, found->second);
  monitor_->board().withdraw(found->second.posted.token);
  state_.peaks.erase(task);
  state_.settled.erase(task);
  holdings_.erase(found);
  last_change_ = os::now();
}

void GpuAllocator::rate(const std::string& id, CardHealth health) {
  healths_[id] = health;
  for (Card& card : state_.cards) card.health = healths_[card.id];
}

void GpuAllocator::judge_overflow(TaskIndex task, const Holding& holding, Outcome& outcome) const {
  const Card* card = card_called(holding.allocation.cards.front());
  if (card == nullptr || !card->total) return;  // Without readings, no other user shows.
  const bool has_larger =
      !holding.allocation.request.gpu.is_whole() &&
      std::ranges::any_of(state_.cards, [&](const Card& other) {
        return !other.is_lost && other.total > Bytes{card->total->count + card->total->count / 19};
      });
  const bool can_do_better = holding.had_company || has_larger;
  if (outcome.ending != Ending::kOverflowed &&
      !last_words_in(campaign_.dir_of(campaign_.tasks[task])).gpu_is_full) {
    return;
  }
  outcome.ending = can_do_better ? Ending::kOverflowed : Ending::kExited;
  const int exit_code = outcome.exit_code.value_or(0);
  outcome.reason = has_larger && !holding.had_company ? small_card_reason(exit_code)
                                                      : overflow_reason(!can_do_better, exit_code);
}

void GpuAllocator::report_overuse(TaskIndex index, const Holding& holding) {
  const GpuRequest& request = holding.allocation.request.gpu;
  const Task& task = campaign_.tasks[index];
  // A retry after an overflow was given more than it declares.
  if (request.is_whole() || request.overflows > 0 || request.memory == Bytes{} ||
      holding.seen.peak() <= request.memory ||
      !told_of_overuse_.insert(campaign_.kind_of(task).step).second) {
    return;
  }
  observer_.warn(fmt::format("task {} ({}) used {} of GPU memory, and had reserved {}", task.id,
                             campaign_.label_of(task), format_bytes(holding.seen.peak()),
                             format_bytes(request.memory)),
                 "raise 'gpu_memory' or write auto, or too many such tasks may share a card");
}

void GpuAllocator::report_success(TaskIndex index, const Holding& holding) {
  const GpuRequest& request = holding.allocation.request.gpu;
  const Task& task = campaign_.tasks[index];
  const Card* card = card_called(holding.allocation.cards.front());
  // With a whole card, TensorFlow and JAX take most of it whatever they need.
  const bool may_be_greedy = request.is_whole() && card != nullptr &&
                             holding.seen.peak().count > card->total.value_or(Bytes{}).count / 2;
  // What an earlier runner had posted for a task is what it declared, and not what it took.
  if (may_be_greedy || (holding.is_adopted && request.profile == 0)) return;
  if (holding.seen.peak() > Bytes{}) {
    reports_.push_back({task.id, holding.seen.profile()});
  } else if (request.profile != 0 && !request.need.is_known() &&
             told_of_unseen_memory_.insert(campaign_.kind_of(task).step).second) {
    observer_.warn(
        fmt::format(
            "no GPU memory of task {} ({}) was seen, so such tasks go on running one to a card",
            task.id, campaign_.label_of(task)),
        "declare a size in 'gpu_memory', or a share in 'gpus'");
  }
}

std::optional<Instant> GpuAllocator::next_sample(bool has_waiting_tasks) const {
  if (!monitor_ || (!has_waiting_tasks && (holdings_.empty() || !monitor_->has_readings())))
    return std::nullopt;
  const Duration interval = std::clamp((sampled_ - last_change_) / 10, kShortestSampleInterval,
                                       has_waiting_tasks ? kQueueInterval : kLongestSampleInterval);
  return samples_.next(interval);
}

void GpuAllocator::sample() {
  const Instant began = os::now();
  std::vector<PostedClaim> own;
  for (const auto& [task, holding] : holdings_) own.push_back(holding.posted);
  GpuSample sample = monitor_->sample(own);
  state_.cards = std::move(sample.cards);
  if (sample.has_lost_track && !std::exchange(has_told_of_pids_, true)) {
    observer_.note(
        "note: GPU memory cannot be traced to tasks here, as in a container without the host's "
        "pids; what is allocated on a card while tasks run there counts as theirs");
  }
  for (auto& [task, holding] : holdings_)
    observe(task, holding, sample.memory[holding.posted.token]);
  for (Card& card : state_.cards) {
    card.health = healths_[card.id];
    card.has_strangers &= !options_.ignores_strangers && !options_.has_cards_to_itself;
    if (!options_.has_cards_to_itself) continue;
    card.outside_memory = card.display_memory;
    card.outside_load = 0;
    if (!options_.shares_with.empty()) continue;
    card.holders.resize(card.holders.size() - card.other_runs.size());
    card.other_runs.clear();
  }
  observer_.sampled(state_.cards);
  sampled_ = os::now();
  samples_.spent(sampled_ - began);
}

void GpuAllocator::observe(TaskIndex task, Holding& holding, Bytes memory) {
  std::optional<int> load;
  bool has_company = false;
  for (const std::string& id : holding.allocation.cards) {
    const Card* card = card_called(id);
    if (card == nullptr) continue;
    has_company |= card->has_strangers || card->tasks > 1 || !card->other_runs.empty();
    load = std::max(load, card->utilisation);
  }
  holding.had_company |= has_company;
  // After others have been there, the card's load may still be theirs.
  holding.seen.add(memory, holding.had_company ? std::nullopt : load, os::now());
  state_.peaks[task] = holding.seen.peak();
  GpuNeed& need = holding.allocation.request.gpu.need;
  if (holding.allocation.request.gpu.profile != 0 && holding.seen.take_news(need, os::now())) {
    reports_.push_back({campaign_.tasks[task].id, holding.seen.profile()});
    if (!need.is_known()) need = state_.settled[task] = need_by(holding.seen.profile());
  }
  post(holding);
}

void GpuAllocator::post(Holding& holding) {
  PostedClaim claim = holding.posted;
  claim.cards.clear();
  for (const std::string& id : holding.allocation.cards) {
    const Card* card = card_called(id);
    GpuClaim held = claim_for(holding.allocation.request.gpu, card != nullptr ? *card : Card());
    held.memory = std::max(held.memory, holding.seen.peak());
    claim.cards.emplace_back(id, held);
  }
  if (claim == holding.posted) return;
  monitor_->board().post(claim);
  holding.posted = std::move(claim);
}

const Card* GpuAllocator::card_called(const std::string& id) const {
  const auto card = std::ranges::find(state_.cards, id, &Card::id);
  return card != state_.cards.end() ? &*card : nullptr;
}

}  // namespace muster

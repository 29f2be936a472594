#include "schedule/explain.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {

namespace {

constexpr size_t kMostCardsNamed = 4;
constexpr int64_t kMostHoldersNamed = 3;  // Of each card.

std::string describe(const GpuRequest& request) {
  const std::string cards = request.count == 1 ? "a GPU" : count_of(request.count, "GPU");
  if (request.overflows > 0) return "more room on " + cards + " after running out of memory";
  if (request.is_whole())
    return request.count == 1 ? "a free GPU" : count_of(request.count, "free GPU");
  if (request.memory > Bytes{} && request.share > Share{}) {
    return fmt::format("{:.3g} of a GPU with {}", request.share.fraction(),
                       format_bytes(request.memory));
  }
  if (request.memory > Bytes{}) return fmt::format("{} on {}", format_bytes(request.memory), cards);
  if (request.profile == 0) return fmt::format("{:.3g} of a GPU", request.share.fraction());
  if (!request.need.is_known()) return cards + " to itself until its needs are known";
  return fmt::format("{} and spare time on {}", format_bytes(request.need.peak), cards);
}

std::string describe(const Request& request) {
  std::vector<std::string> parts = {request.exclusive ? "an exclusive task"
                                                      : count_of(request.cpus, "CPU")};
  if (request.memory > Bytes{}) parts.push_back(format_bytes(request.memory) + " of memory");
  if (request.gpu.is_wanted()) parts.push_back(describe(request.gpu));
  return join(parts, " and ");
}

std::string restriction(const GpuRequest& request, const std::vector<Card>& cards) {
  std::vector<std::string> labels;
  for (const Card& card : cards) {
    if (accepts(request, card)) labels.push_back(card.label);
  }
  return labels.size() == cards.size()
             ? ""
             : fmt::format(" (only GPU {} will do)", join(labels, " or "));
}

std::string holders_of(const Card& card) {
  const int64_t named = std::min<int64_t>(std::ssize(card.holders), kMostHoldersNamed);
  const int64_t others = std::ssize(card.holders) - named;
  const std::vector<std::string> first(card.holders.begin(), card.holders.begin() + named);
  return join(first, ", ") + (others > 0 ? fmt::format(" and {} more", others) : "");
}

// Others come first, since this run's own tasks are no surprise.
std::string occupants(const GpuRequest& request, const std::vector<Card>& cards) {
  std::vector<std::string> parts;
  int64_t unnamed = 0;
  bool has_own = false;
  for (const Card& card : cards) {
    if (!accepts(request, card)) continue;
    has_own |= card.tasks > 0;
    const bool is_set_aside = card.health == CardHealth::kSetAside;
    const bool is_avoided = card.health == CardHealth::kWithheld ||
                            (request.avoids_failures && card.health == CardHealth::kFailing);
    if (!card.is_lost && !is_set_aside && !is_avoided && card.holders.empty()) continue;
    if (parts.size() == kMostCardsNamed) {
      ++unnamed;
    } else if (card.is_lost) {
      parts.push_back(fmt::format("GPU {} does not answer", card.label));
    } else if (is_set_aside) {
      parts.push_back(fmt::format("GPU {} is set aside", card.label));
    } else if (is_avoided) {
      parts.push_back(fmt::format("tasks have failed on GPU {}", card.label));
    } else {
      parts.push_back(fmt::format("GPU {} is used by {}", card.label, holders_of(card)));
    }
  }
  if (unnamed > 0) parts.push_back(fmt::format("'muster gpus' shows {} more", unnamed));
  if (has_own)
    parts.emplace_back(parts.empty() ? "this run's tasks have them" : "this run has others");
  return parts.empty() ? "the memory is taken by programs that the driver does not name"
                       : join(parts, "; ");
}

}  // namespace

std::string explain(const Wait& wait, const Campaign& campaign, const Capacity& capacity,
                    const GpuState& gpus) {
  Kind kind{.step = campaign.kinds[wait.kind].step, .request = campaign.kinds[wait.kind].request};
  kind.request.gpu.need = wait.need;
  if (wait.set_aside_for) {
    const Task& task = campaign.tasks[*wait.set_aside_for];
    return fmt::format("waiting behind task {} ({}), for which room is being kept", task.id,
                       campaign.label_of(task));
  }
  switch (wait.shortage) {
    case Shortage::kStepLimit:
      return fmt::format("waiting for a turn: max_parallel is {}",
                         campaign.steps[kind.step].max_parallel.value_or(0));
    case Shortage::kTaskLimit:
      return fmt::format("waiting for a free slot: -j is {}", capacity.tasks.value_or(0));
    case Shortage::kCpus:
      return fmt::format("waiting for {} of the run's {}", count_of(kind.request.cpus, "CPU"),
                         capacity.cpus.value_or(0));
    case Shortage::kMemory:
      return fmt::format("waiting for {} of memory, of the run's {}",
                         format_bytes(kind.request.memory),
                         format_bytes(capacity.memory.value_or(Bytes{})));
    case Shortage::kGpus:
      return fmt::format("waiting for {}{}: {}", describe(kind.request.gpu),
                         restriction(kind.request.gpu, gpus.cards),
                         occupants(kind.request.gpu, gpus.cards));
    case Shortage::kOtherRun:
      return fmt::format("waiting for another run to leave room for {}: {}", describe(kind.request),
                         wait.other_run);
    case Shortage::kJudge: return "waiting so that the tasks which feed its 'stop' rule have room";
    case Shortage::kWorkers: return std::string(kWaitsForWorker);
    case Shortage::kSolitude: return "waiting for the other tasks to end: it is exclusive";
    case Shortage::kExclusive: return "waiting for an exclusive task to end";
  }
  return "";
}

std::string explain(const Readiness& readiness, const Campaign& campaign) {
  if (readiness.verdict == Readiness::Verdict::kReady) return "";
  const Gate& gate = campaign.gates[readiness.gate];
  if (readiness.verdict == Readiness::Verdict::kWaiting) {
    if (gate.awaits_search) return "waiting for the search to end";
    return fmt::format("waiting for step '{}'{}", campaign.steps[gate.step].name,
                       gate.until == Until::kStarted ? " to start" : "");
  }
  return explain_need(campaign, campaign.tasks[readiness.culprit]);
}

std::string explain_need(const Campaign& campaign, const Task& culprit) {
  const State state = culprit.progress.state;
  if (culprit.progress.is_pruned) {
    return fmt::format("needs task {} ({}), {} was {}", culprit.id, campaign.label_of(culprit),
                       state == State::kSkipped ? "whose own need" : "which", kCutShort);
  }
  return fmt::format("needs task {} ({}), which {}{}", culprit.id, campaign.label_of(culprit),
                     state == State::kFailed ? "" : "was ", name_of(state));
}

}  // namespace muster

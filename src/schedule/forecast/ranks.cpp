#include "schedule/forecast/ranks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace muster {
namespace {

constexpr double kSecondsOfNoAccount = 0.5;
constexpr double kRankRatio = 1.07;

uint8_t rank_for(double seconds) {
  const double rank = std::log1p(seconds / kSecondsOfNoAccount) / std::log(kRankRatio);
  return static_cast<uint8_t>(std::min<double>(rank, UINT8_MAX));
}

bool keeps_order(const Step& step) {
  return step.stop || step.follows || step.searched != Searched::kNo || step.max_parallel == 1;
}

struct Chain {
  TaskIndex task = 0;
  double seconds = 0;  // From the task's start to the end of all that waits for it.
  std::optional<double> own;
};

// In the campaign's order, in which a task comes after those that it needs.
std::vector<Chain> chains_of(const Campaign& campaign, const SecondsOf& seconds_of) {
  std::vector<Chain> chains;
  for (TaskIndex index = 0; index < campaign.tasks.size(); ++index) {
    if (campaign.tasks[index].is_unfinished()) chains.push_back({index});
    if (std::ssize(chains) > kMostRanked) return {};
  }
  std::unordered_multimap<TaskIndex, GateIndex> memberships;
  for (GateIndex gate = 0; gate < campaign.gates.size(); ++gate) {
    for (const TaskIndex member : campaign.gates[gate].members) {
      if (campaign.tasks[member].is_unfinished()) memberships.emplace(member, gate);
    }
  }
  std::vector<double> behind(campaign.gates.size());  // The longest chain that waits at each gate.
  for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain) {
    const Task& task = campaign.tasks[chain->task];
    const std::optional<double> own = seconds_of(campaign.kind_of(task).step, task.params);
    *chain = {chain->task, own.value_or(0), own};
    for (auto [at, end] = memberships.equal_range(chain->task); at != end; ++at) {
      const Until until = campaign.gates[at->second].until;
      const bool must_end = until == Until::kDone || until == Until::kEnded;
      chain->seconds =
          std::max(chain->seconds, (must_end ? own.value_or(0) : 0) + behind[at->second]);
    }
    for (const GateIndex gate : task.gates) behind[gate] = std::max(behind[gate], chain->seconds);
  }
  return chains;
}

// Of tasks that take several cards few fit at once, so they wait for each other as in a chain.
void add_turns_of_wide_tasks(const Campaign& campaign, int cards, std::vector<Chain>& chains) {
  std::map<int, std::vector<Chain*>> by_width;
  for (Chain& chain : chains) {
    const int width = campaign.kind_of(campaign.tasks[chain.task]).request.gpu.count;
    if (width > 1 && width <= cards && chain.own) by_width[width].push_back(&chain);
  }
  for (auto& [width, wide] : by_width) {
    const int at_once = cards / width;
    std::ranges::stable_sort(wide, std::greater(), &Chain::seconds);
    double behind = 0;
    for (auto chain = wide.rbegin(); chain != wide.rend(); ++chain) {
      (*chain)->seconds += behind;
      behind += (*chain)->own.value_or(0) / at_once;
    }
  }
}

}  // namespace

Ranks rank_by_chains(const Campaign& campaign, int cards, const SecondsOf& seconds_of) {
  std::vector<Chain> chains = chains_of(campaign, seconds_of);
  if (chains.empty()) return {};
  add_turns_of_wide_tasks(campaign, cards, chains);
  Ranks ranks{std::vector<uint8_t>(campaign.tasks.size()),
              std::vector<uint8_t>(campaign.steps.size())};
  uint8_t lowest = UINT8_MAX;
  for (const auto& [task, seconds, own] : chains) {
    const uint8_t rank = std::max<uint8_t>(rank_for(seconds), own ? 0 : lowest);
    lowest = std::min(lowest, rank);
    uint8_t& of_step = ranks.of_steps[campaign.kind_of(campaign.tasks[task]).step];
    of_step = std::max(of_step, ranks.of_tasks[task] = rank);
  }
  for (const Chain& chain : chains) {
    const Kind& kind = campaign.kind_of(campaign.tasks[chain.task]);
    if (keeps_order(campaign.steps[kind.step]) || kind.request.exclusive)
      ranks.of_tasks[chain.task] = ranks.of_steps[kind.step];
  }
  return ranks;
}

}  // namespace muster

#include "schedule/feasibility.h"

#include <algorithm>

#include "base/strings.h"
#include "schedule/room.h"

namespace muster {
namespace {

std::optional<Lack> lack_of_cards(const GpuRequest& request, const Capacity& capacity) {
  if (capacity.cards.empty()) {
    return Lack{
        request.share == Share{} ? "gpu_memory" : "gpus",
        "it asks for a GPU, and there is none: " + capacity.why_no_cards,
        "run it on a machine with a GPU; where there are cards that Muster cannot see, name "
        "them with --devices"};
  }
  int64_t usable = 0;
  int64_t large_enough = 0;
  Bytes most_room;
  for (const Card& card : capacity.cards) {
    if ((card.is_slice && request.count > 1) || !accepts(request, card)) continue;
    const Bytes room = card.total ? *card.total - card.display_memory : request.memory;
    most_room = std::max(most_room, room);
    usable += 1;
    large_enough += room >= request.memory ? 1 : 0;
  }
  if (usable < request.count && !request.cards.empty()) {
    return Lack{"gpus",
                fmt::format("it asks for {}, and the run has {} that will do",
                            count_of(request.count, "GPU"), usable),
                "ask for fewer, or require less of them"};
  }
  if (usable < request.count) {
    return Lack{"gpus",
                fmt::format("it asks for {} GPUs, and the run has {}", request.count, usable),
                usable < std::ssize(capacity.cards) ? "a task cannot use several MIG slices"
                                                    : "ask for fewer, or for 'all'"};
  }
  if (large_enough >= request.count) return std::nullopt;
  return Lack{
      "gpu_memory",
      fmt::format("it asks for {} of GPU memory{}", format_bytes(request.memory),
                  large_enough == 0 ? ", and no card has more than " + format_bytes(most_room)
                                    : fmt::format(" on {} cards, and only {} can give that",
                                                  request.count, large_enough)),
      "ask for less, or for a whole card with 'gpus: 1'"};
}

}  // namespace

std::optional<Lack> lack_for(const Request& request, const Capacity& capacity) {
  if (request.nodes > capacity.nodes) {
    return Lack{
        "nodes",
        capacity.is_queue()
            ? fmt::format("a task on {} has {}", capacity.queue,
                          capacity.nodes == 1 ? "one node" : count_of(capacity.nodes, "node"))
            : fmt::format("it asks for {} nodes, and the run has {}", request.nodes,
                          capacity.nodes),
        capacity.hint_for_more_nodes};
  }
  if (capacity.is_queue()) return std::nullopt;
  if (capacity.cpus && request.cpus > *capacity.cpus) {
    return Lack{"cpus",
                fmt::format("it asks for {}, and the run has {}", count_of(request.cpus, "CPU"),
                            *capacity.cpus),
                "ask for fewer; or overbook the machine with --cpus N or -j N"};
  }
  if (capacity.memory && request.memory > *capacity.memory) {
    return Lack{"memory",
                fmt::format("it asks for {} of memory, and the run has {}",
                            format_bytes(request.memory), format_bytes(*capacity.memory)),
                "ask for less; or overbook the machine with --memory SIZE"};
  }
  return request.gpu.is_wanted() ? lack_of_cards(request.gpu, capacity) : std::nullopt;
}

bool fit_together(Kind trial, Kind judge, const Campaign& campaign, const Capacity& capacity) {
  const GpuState gpus{.cards = when_empty(capacity.cards)};
  trial.request.gpu.need = judge.request.gpu.need = need_by({.peak = {1}});  // For all one knows.
  Room room(campaign, capacity, gpus);
  room.take(trial.step, trial.request, room.fit(trial).cards);
  return !room.fit(judge).shortage;
}

}  // namespace muster

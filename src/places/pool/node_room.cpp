#include "places/pool/node_room.h"

namespace muster {
namespace {

// The ranks of a task on several nodes are started by the cluster, past the workers' accounts.
bool is_solitary(const Request& request) { return request.exclusive || request.nodes > 1; }

}  // namespace

std::optional<CardPlaces> NodeRoom::fit(const Request& request) const {
  if (has_sole_task_ || (is_solitary(request) && cpus_ > 0) ||
      cpus_ + request.cpus > capacity_->cpus ||
      (request.memory > Bytes{} && memory_ + request.memory > capacity_->memory))
    return std::nullopt;
  return request.gpu.is_wanted() ? cards_.choose(request.gpu, {}) : CardPlaces();
}

void NodeRoom::take(const Request& request, const CardPlaces& cards) {
  const bool must_choose = cards.empty() && request.gpu.is_wanted();
  cards_.take(request.gpu, must_choose ? cards_.choose(request.gpu, {}).value_or(cards) : cards,
              {});
  cpus_ += std::max(request.cpus, 1);
  memory_ += request.memory;
  has_sole_task_ |= is_solitary(request);
}

int64_t NodeRoom::count_that_fit(const Request& request) const {
  NodeRoom room = *this;
  int64_t count = 0;
  for (; const auto cards = room.fit(request); ++count) room.take(request, *cards);
  return count;
}

}  // namespace muster

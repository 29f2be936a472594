#include "places/table/executors.h"

#include <algorithm>

#include <fmt/core.h>

namespace muster {
namespace {

const Campaign& no_campaign() {
  static const Campaign campaign;
  return campaign;
}

RunObserver& no_observer() {
  static SilentObserver observer;
  return observer;
}

}  // namespace

Executors::Executors(std::string run_dir, std::string journals, const Campaign& campaign,
                     RunObserver& observer, PlaceOptions options)
    : context_{std::move(run_dir), std::move(journals), campaign, observer, std::move(options)} {
  open(this_machine());
  chosen();
}

Executors::Executors(std::string run_dir, std::string journals)
    : Executors(std::move(run_dir), std::move(journals), no_campaign(), no_observer(), {}) {}

Executor& Executors::open(const Place& place) {
  std::unique_ptr<Executor>& executor = by_place_[&place];
  if (!executor) all_.push_back((executor = place.open(context_)).get());
  return *executor;
}

Executor& Executors::holder_of(const TaskRecord& task) {
  if (chosen_place(context_.options).has_task(task)) return chosen();
  for (const Place& place : all_places()) {
    if (place.has_task(task)) return open(place);
  }
  throw FatalError(fmt::format("task {} is at a place that this Muster does not know", task.id),
                   "use the release of Muster that launched the run, or a later one");
}

void Executors::prepare(os::Poller& poller) {
  for (Executor* executor : all_) executor->prepare(poller);
}

std::vector<Event> Executors::collect(const os::Poller& poller) {
  std::vector<Event> events;
  for (Executor* executor : all_)
    std::ranges::move(executor->collect(poller), std::back_inserter(events));
  return events;
}

bool Executors::is_busy() const { return std::ranges::any_of(all_, &Executor::is_busy); }

}  // namespace muster

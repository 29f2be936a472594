#include "places/table/executors.h"

#include <algorithm>

#include <fmt/core.h>

#include "places/described/described.h"
#include "places/pool/pool_executor.h"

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
  if (!os::exists(jobs_folder(context_.run_dir))) return;
  for (const Place& place : all_places()) {
    if (place.make_cluster && Roster::is_in(workers_folder(context_.run_dir, place.name)))
      open(place, true);
  }
}

Executors::Executors(std::string run_dir, std::string journals)
    : Executors(std::move(run_dir), std::move(journals), no_campaign(), no_observer(), {}) {}

Executor& Executors::open(const Place& place, bool with_workers) {
  std::unique_ptr<Executor>& executor = by_place_[{&place, with_workers}];
  if (executor) return *executor;
  executor = with_workers ? std::make_unique<PoolExecutor>(place, context_) : place.open(context_);
  return *all_.emplace_back(executor.get());
}

Executor& Executors::chosen() {
  return open(chosen_place(context_.options), uses_workers(context_.options));
}

Executor& Executors::holder_of(const TaskRecord& task) {
  const std::optional<std::string> pool = place_of_ticket(task.batch);
  const auto has_task = [&](const Place& place) {
    return pool ? place.name == *pool && place.make_cluster : place.has_task(task);
  };
  if (const Place& place = chosen_place(context_.options); has_task(place))
    return open(place, pool.has_value());
  for (const Place& place : all_places()) {
    if (has_task(place)) return open(place, pool.has_value());
  }
  if (const auto name = pool ? pool : described::cluster_of_batch(task.batch)) {
    throw FatalError(
        fmt::format("the run has tasks on the cluster '{}', which {} does not describe", *name,
                    config_file_path()),
        "restore or mend its entry under 'clusters:'; its jobs go on meanwhile");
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

void Executors::dismiss_workers() { std::ranges::for_each(all_, &Executor::dismiss_workers); }

bool Executors::is_busy() const { return std::ranges::any_of(all_, &Executor::is_busy); }

}  // namespace muster

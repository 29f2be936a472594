#include "engine/run/dispatcher.h"

#include <algorithm>

#include "base/errors.h"
#include "os/path.h"
#include "probe/checkpoint_files.h"
#include "probe/task_folder.h"

namespace muster {
namespace {

Order order_for(const Campaign& campaign, const LaunchOptions& options, const Task& task,
                Command command) {
  const Kind& kind = campaign.kind_of(task);
  place_container(campaign, options, command.container);
  return {.task = task.id,
          .start = {.allocation = {kind.request}},
          .command = std::move(command),
          .dir = campaign.dir_of(task),
          .time_limit = kind.time_limit,
          .stall_limit = kind.stall_limit,
          .grace = options.grace,
          .saves = kind.saves};
}

}  // namespace

Order preview_order(const Campaign& campaign, TaskSource& source, const LaunchOptions& options,
                    const Task& task) {
  Diagnostics none;  // The plan has reported all mistakes.
  return order_for(campaign, options, task, source.preview(campaign, task, none));
}

std::optional<Event::What> Dispatcher::dispatch(Assignment assignment,
                                                const std::vector<FollowedFiles>& followed) {
  if (room_.is_full(campaign.run_dir)) {
    throw DiskFullError(
        fmt::format("the disk is full: no space is left for the run in {}", run.folder().shown()));
  }
  Task& task = campaign.tasks[assignment.task];
  if (run.executors().chosen().is_queue()) {
    if (const auto time = forecast.time_of(assignment.task)) assignment.usual_time = time->ample;
  }
  std::optional<AttemptStarted> start;  // The same for all of the task's orders.
  assignment.preview = [&] { return preview_order(campaign, source, options, task); };
  assignment.make_order = [&](uint32_t later, const Allocation& allocation) {
    Order order = make_order(task, task.progress.attempts + 1 + later, allocation);
    if (!start) start = describe_start(task, order.command, !assignment.needs.empty());
    order.start = *start;
    order.start.allocation = allocation;
    order.followed = followed;
    return order;
  };
  assignment.record = [&](const Order& order) { prepare_start(task, order.command); };
  try {
    return run.executors().chosen().submit(assignment);
  } catch (const FatalError&) {
    throw;
  } catch (const NothingToDo& reason) {
    return Withdrawn{State::kSkipped, reason.what()};
  } catch (const Error& error) {
    return Withdrawn{State::kFailed, fmt::format("could not start: {}", error.what())};
  }
}

Order Dispatcher::make_order(const Task& task, uint32_t attempt, const Allocation& allocation) {
  const Launch launch{.attempt = attempt,
                      .allocation = allocation,
                      .metric = metric_,
                      .is_unchanged =
                          [&](const Checkpoint& checkpoint) {
                            return has_content_of(campaign.source_of(checkpoint), checkpoint);
                          },
                      .reads_held_copies = true,
                      .picks = &lineage_.picks()};
  Order order = order_for(campaign, options, task, source.resolve(campaign, task, launch));
  order.attempt = attempt;
  order.threads = campaign.step_of(task).threads;
  order.code = code.order_for(task);
  return order;
}

// If a task is submitted ahead, the tasks that it needs may yet write its inputs.
AttemptStarted Dispatcher::describe_start(Task& task, const Command& command, bool is_ahead) {
  const bool has_inputs = !command.inputs.empty();
  for (const std::string& input : command.inputs) {
    if (!is_ahead && !os::exists(input))
      throw Error(fmt::format("the input '{}' does not exist", os::short_path(input)));
  }
  if (has_inputs && !is_ahead) refresh_fingerprint(task);
  return {.serial = task.progress.serial + 1,
          .fingerprint = has_inputs && is_ahead ? 0 : task.fingerprint,
          .origin = origin_of(task, command, is_ahead)};
}

// For a task that is submitted ahead of its needs, what depends on those is filled in at the end.
Origin Dispatcher::origin_of(const Task& task, const Command& command, bool is_ahead) {
  Origin origin = is_ahead ? Origin() : lineage_.origin_now(task);
  origin.code = code.version_for(task);
  Listing files = decode_listing(list_named_files(campaign, command, code.files_for(task)));
  const Listing& listing = code.versions().listing(origin.code);
  if (is_ahead)
    std::erase_if(files, [&](const auto& file) { return !listing.contains(file.first); });
  origin.files = encode(files);
  origin.is_mixed = goes_on_from_other_origin(task, origin);
  return origin;
}

bool Dispatcher::goes_on_from_other_origin(const Task& task, const Origin& now) {
  if (task.progress.attempts == 0 || !has_left_files(campaign.dir_of(task))) return false;
  const Origin ran = run.store().task(task.id).value_or(TaskRecord()).origin;
  CodeVersions& versions = code.versions();
  const uint64_t version = code.present_version_for(task);
  return ran.is_mixed || task.progress.differs_from(task.fingerprint) ||
         digests_differ(ran.needs, now.needs) || digests_differ(ran.results, now.results) ||
         !differences(ran.inputs(), now.inputs()).empty() ||
         !differences(versions.listing(ran.code), versions.listing(version)).empty();
}

void Dispatcher::prepare_start(const Task& task, const Command& command) {
  run.store().save_command(task.id, command);
  run.lock().confirm();
  code.before_start();
  if (task.progress.redo) move_folder_aside(task);
}

// The fingerprint that is recorded is that of the inputs which the task really gets.
void Dispatcher::refresh_fingerprint(Task& task) {
  Diagnostics none;  // The plan has reported all mistakes.
  const Command preview = source.preview(campaign, task, none);
  task.fingerprint = fingerprint_at_start(campaign, preview, code.files_for(task)).value;
  run.store().save_fingerprint(task.id, task.fingerprint);
}

// If a crash comes between this and the start, the next launch finds nothing left to move.
void Dispatcher::move_folder_aside(const Task& task) const {
  const std::string dir = campaign.dir_of(task);
  if (!os::exists(dir)) return;
  std::string target = run.folder().earlier(task.folder, task.progress.serial);
  while (os::exists(target)) target += '+';
  os::make_folders(os::parent_of(target));
  os::rename_path(dir, target);
}

}  // namespace muster

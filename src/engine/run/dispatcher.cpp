#include "engine/run/dispatcher.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/ports.h"
#include "os/process_table.h"
#include "probe/checkpoint_files.h"
#include "probe/task_folder.h"

namespace muster {
namespace {

// A port that was given to a task is taken, even while that task has not bound it.
int choose_ports(int count, const ActiveAttempts& active) {
  const auto first = os::find_free_ports(count, [&](int port) {
    return std::ranges::any_of(active, [&](const auto& entry) {
      const Allocation& held = entry.second.allocation;
      return port >= held.first_port && port < held.first_port + held.request.ports;
    });
  });
  if (!first) throw Error(fmt::format("there are no {} free", count_of(count, "adjacent port")));
  return *first;
}

}  // namespace

Dispatcher::Result Dispatcher::dispatch(const Placement& placement, const ActiveAttempts& active,
                                        std::vector<NeededTask> needs) {
  if (room_.is_full(campaign_.run_dir)) {
    throw DiskFullError(
        fmt::format("the disk is full: no space is left for the run in {}", run_.folder().shown()));
  }
  try {
    if (options_.capacity.place == Place::kLocal) return start_here(placement, active);
    return hand_to_cluster(placement, std::move(needs));
  } catch (const FatalError&) {
    throw;
  } catch (const NothingToDo& reason) {
    return Withdrawn{State::kSkipped, reason.what()};
  } catch (const Error& error) {
    return Withdrawn{State::kFailed, fmt::format("could not start: {}", error.what())};
  }
}

AttemptStarted Dispatcher::start_here(const Placement& placement, const ActiveAttempts& active) {
  Task& task = campaign_.tasks[placement.task];
  Allocation allocation = placement.allocation;
  if (allocation.request.ports > 0)
    allocation.first_port = choose_ports(allocation.request.ports, active);
  Order order = make_order(task, task.progress.attempts + 1, allocation);
  // Inside an allocation, the ranks of srun have the cards of their own nodes.
  if (allocation.request.nodes <= 1) gpus_.add_variables(allocation, order.command.env);
  check_inputs(task, order.command);
  order.start.origin = origin_of(task, order.command, false);
  prepare_start(task, order.command);

  HostExecutor& executor = run_.executor().local();
  order.start.fingerprint = task.fingerprint;
  order.start.supervisor = placement.behind.empty() ? executor.free_supervisor() : placement.behind;
  gpus_.claim(placement.task, order.start,
              os::join_path(run_.folder().supervisors(), order.start.supervisor), false);
  order.start.at = os::wall_clock();
  order.start.host = os::Host::here().name;
  executor.start(order);
  return std::move(order.start);
}

Queued Dispatcher::hand_to_cluster(const Placement& placement, std::vector<NeededTask> needs) {
  Task& task = campaign_.tasks[placement.task];
  const bool is_ahead = !needs.empty();
  Allocation allocation{placement.allocation.request};
  allocation.cards.resize(allocation.request.gpu.count);  // Only their number is known here.
  bool has_inputs = false;
  JobTask ticket = tickets_.make(
      task,
      [&](uint32_t attempt, int first_port) {
        allocation.first_port = first_port;
        Order order = make_order(task, attempt, allocation);
        order.start.allocation.cards.clear();
        if (!order.command.inputs.empty() && !std::exchange(has_inputs, true) && !is_ahead)
          check_inputs(task, order.command);
        // What it needs may yet write its inputs.
        order.start.fingerprint = is_ahead && has_inputs ? 0 : task.fingerprint;
        return order;
      },
      std::move(needs));
  const Origin origin = origin_of(task, ticket.order().command, is_ahead);
  for (Order& order : ticket.orders) order.start.origin = origin;
  ticket.terms = terms_for(campaign_, source_, options_, task);
  prepare_start(task, ticket.order().command);
  return {run_.executor().cluster(options_.capacity.place).enqueue(std::move(ticket))};
}

Order Dispatcher::make_order(const Task& task, uint32_t attempt, const Allocation& allocation) {
  const Kind& kind = campaign_.kind_of(task);
  const Launch launch{
      .attempt = attempt,
      .allocation = allocation,
      .metric = [&](TaskIndex other, std::string_view name) { return metrics_.value(other, name); },
      .is_unchanged =
          [&](const Checkpoint& checkpoint) {
            return has_content_of(campaign_.source_of(checkpoint), checkpoint);
          },
      .reads_held_copies = true};
  Order order{.task = task.id,
              .start = {.serial = task.progress.serial + 1, .allocation = allocation},
              .attempt = attempt,
              .command = source_.resolve(campaign_, task, launch),
              .dir = campaign_.dir_of(task),
              .time_limit = kind.time_limit,
              .grace = options_.grace,
              .saves = kind.saves,
              .code = code_.order_for(task)};
  order.followed = checkpoints_.followed_files(task);
  place_container(campaign_, options_, order.command.container);
  return order;
}

// For a task that is submitted ahead of its needs, what depends on those is filled in at the end.
Origin Dispatcher::origin_of(const Task& task, const Command& command, bool is_ahead) {
  Origin origin = is_ahead ? Origin() : lineage_.origin_now(task);
  origin.code = code_.version_for(task);
  Listing files = decode_listing(list_named_files(campaign_, command, code_.files_for(task)));
  const Listing& code = code_.versions().listing(origin.code);
  if (is_ahead) std::erase_if(files, [&](const auto& file) { return !code.contains(file.first); });
  origin.files = encode(files);
  origin.is_mixed = goes_on_from_other_origin(task, origin);
  return origin;
}

bool Dispatcher::goes_on_from_other_origin(const Task& task, const Origin& now) {
  if (task.progress.attempts == 0 || !has_left_files(campaign_.dir_of(task))) return false;
  const Origin ran = run_.store().task(task.id).value_or(TaskRecord()).origin;
  CodeVersions& versions = code_.versions();
  const uint64_t code = code_.present_version_for(task);
  return ran.is_mixed || task.progress.differs_from(task.fingerprint) ||
         digests_differ(ran.needs, now.needs) || digests_differ(ran.results, now.results) ||
         !differences(ran.inputs(), now.inputs()).empty() ||
         !differences(versions.listing(ran.code), versions.listing(code)).empty();
}

void Dispatcher::check_inputs(Task& task, const Command& command) {
  for (const std::string& input : command.inputs) {
    if (!os::exists(input))
      throw Error(fmt::format("the input '{}' does not exist", os::short_path(input)));
  }
  if (!command.inputs.empty()) refresh_fingerprint(task);
}

void Dispatcher::prepare_start(const Task& task, const Command& command) {
  run_.store().save_command(task.id, command);
  run_.lock().confirm();
  code_.before_start();
  if (task.progress.redo) move_folder_aside(task);
}

// The fingerprint that is recorded is that of the inputs which the task really gets.
void Dispatcher::refresh_fingerprint(Task& task) {
  Diagnostics none;  // The plan has found them all.
  const Command preview = source_.preview(campaign_, task, none);
  task.fingerprint = fingerprint_at_start(campaign_, preview, code_.files_for(task)).value;
  run_.store().save_fingerprint(task.id, task.fingerprint);
}

// If a crash comes between this and the start, the next launch finds nothing left to move.
void Dispatcher::move_folder_aside(const Task& task) const {
  const std::string dir = campaign_.dir_of(task);
  if (!os::exists(dir)) return;
  std::string target = run_.folder().earlier(task.folder, task.progress.serial);
  while (os::exists(target)) target += '+';
  os::make_folders(os::parent_of(target));
  os::rename_path(dir, target);
}

}  // namespace muster

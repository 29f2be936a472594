#include "engine/dispatcher.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/filesystem.h"
#include "os/path.h"
#include "os/ports.h"
#include "os/process_table.h"
#include "probe/checkpoint_files.h"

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

std::variant<AttemptStarted, Withdrawn> Dispatcher::dispatch(const Placement& placement,
                                                             const ActiveAttempts& active) {
  if (os::is_disk_full(campaign_.run_dir)) {
    throw DiskFullError(
        fmt::format("the disk is full: no space is left for the run in {}", run_.folder().shown()));
  }
  Order order;
  try {
    order = make_order(placement, active);
  } catch (const FatalError&) {
    throw;
  } catch (const NothingToDo& reason) {
    return Withdrawn{State::kSkipped, reason.what()};
  } catch (const Error& error) {
    return Withdrawn{State::kFailed, fmt::format("could not start: {}", error.what())};
  }

  const Task& task = campaign_.tasks[placement.task];
  run_.store().save_command(task.id, order.command);
  run_.lock().confirm();
  code_.before_start(campaign_.kind_of(task).step);
  if (task.progress.redo) move_folder_aside(task);
  order.start.supervisor = run_.executor().free_supervisor();
  gpus_.claim(placement.task, order.start,
              os::join_path(run_.folder().supervisors(), order.start.supervisor), false);
  order.start.at = os::wall_clock();
  order.start.host = os::Host::here().name;
  run_.executor().start(order);
  return std::move(order.start);
}

Order Dispatcher::make_order(const Placement& placement, const ActiveAttempts& active) {
  Task& task = campaign_.tasks[placement.task];
  const Kind& kind = campaign_.kind_of(task);
  Launch launch{
      .attempt = task.progress.attempts + 1,
      .allocation = placement.allocation,
      .locate = [&](const std::string& path) { return code_.locate(kind.step, path); },
      .metric = [&](TaskIndex other, std::string_view name) { return metrics_.value(other, name); },
      .is_unchanged =
          [&](const Checkpoint& checkpoint) {
            return has_content_of(campaign_.file_of(checkpoint), checkpoint);
          }};
  if (kind.request.ports > 0)
    launch.allocation.first_port = choose_ports(kind.request.ports, active);

  Command command = source_.resolve(campaign_, task, launch);
  gpus_.add_variables(launch.allocation, command.env);
  for (const std::string& input : command.inputs) {
    if (!os::exists(input)) {
      throw Error(fmt::format("the input '{}' does not exist", os::short_path(input)));
    }
  }
  if (!command.inputs.empty()) refresh_fingerprint(task);
  return {.task = task.id,
          .start = {.serial = task.progress.serial + 1,
                    .fingerprint = task.fingerprint,
                    .allocation = launch.allocation},
          .attempt = launch.attempt,
          .command = std::move(command),
          .dir = campaign_.dir_of(task),
          .time_limit = kind.time_limit,
          .grace = grace_,
          .saves = kind.saves};
}

// The fingerprint that is recorded is that of the inputs which the task really gets.
void Dispatcher::refresh_fingerprint(Task& task) {
  Diagnostics none;  // The plan has found them all.
  Command preview = source_.preview(campaign_, task, none);
  for (std::string& input : preview.inputs) {
    if (!os::is_folder(input)) input = code_.locate(campaign_.kind_of(task).step, input);
  }
  task.fingerprint = fingerprinter_.at_start(preview).value;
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

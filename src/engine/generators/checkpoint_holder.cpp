#include "engine/generators/checkpoint_holder.h"

#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"
#include "probe/checkpoint_files.h"
#include "probe/checkpoint_links.h"

namespace muster {
namespace {

// In a held checkpoint's folder.
std::string contents_in(const std::string& folder) { return HeldPlace{folder}.contents(); }
std::string links_in(const std::string& folder) { return folder + "/links"; }
std::string mark_of_links_in(const std::string& folder) { return folder + "/only-links"; }

// A copy must not take the room that the writer needs for its next checkpoints.
constexpr int64_t kRoomPerCopy = 4;

struct CopyJob {
  std::string folder;
  std::string source;
  std::string target;
  FileStamp stamp;
  bool must_copy = false;

  void run() const {
    const auto found = CheckpointFiles::at(source);
    const bool has_room =
        found && (must_copy || os::free_room(folder) / kRoomPerCopy > found->whole.size);
    if (has_room) {
      keep_checkpoint(source, stamp, target);
    } else if (found && source == links_in(folder)) {
      os::write_file(mark_of_links_in(folder), "");
      os::make_folders(os::parent_of(target));
      os::rename_path(source, target);
    }
    os::remove_tree(links_in(folder));
    if (os::exists(target))
      os::replace_file(contents_in(folder), join(os::files_under(target), "\n"));
  }
};

bool has_work_left(const Task& task) {
  return task.part != Part::kRemoved && !has_succeeded(task.progress.state) &&
         !task.progress.is_pruned;
}

}  // namespace

std::string CheckpointHolder::folder_of(CheckpointIndex index) const {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  const std::string above = campaign_.held_folder_of(checkpoint.writer, checkpoint.follower);
  if (os::is_symlink(above) || os::is_symlink(os::parent_of(above)))
    throw FatalError(fmt::format("'{}' leads through a link", os::short_path(above)),
                     "remove that");
  return fmt::format("{}/{}", above, checkpoint.number);
}

void CheckpointHolder::adopt(CheckpointIndex index) {
  Checkpoint& checkpoint = campaign_.checkpoints[index];
  checkpoint.is_held = !checkpoint.is_kept && os::exists(contents_in(folder_of(index)));
  if (checkpoint.is_held) held_.insert(index);
}

void CheckpointHolder::hold(CheckpointIndex index, const std::string& source) {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  const bool is_safe = has_succeeded(campaign_.tasks[checkpoint.writer].progress.state) &&
                       source == campaign_.origin_of(checkpoint);
  const bool is_wanted =
      checkpoint.is_kept
          ? !os::exists(campaign_.file_of(checkpoint))
          : campaign_.steps[checkpoint.follower].follows.value_or(FollowRule()).holds && !is_safe;
  if (!is_wanted || checkpoint.is_held || checkpoint.judges.empty() || is_copying(index)) return;
  const std::string links = links_in(folder_of(index));
  // The links of a runner that died while it copied are still good.
  if (!is_intact(links, checkpoint.stamp)) {
    os::remove_tree(folder_of(index));
    if (!is_intact(source, checkpoint.stamp)) return;
    os::make_folders(folder_of(index));
    if (!link_checkpoint(source, links)) os::remove_tree(links);
  }
  if (!checkpoint.is_kept) place_of(index).exchange_changes();
  copying_.insert(index);
  if (!call_.is_under_way()) copy_next();
}

void CheckpointHolder::copy_next() {
  if (copying_.empty()) return;
  const CheckpointIndex index = *copying_.begin();
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  const std::string folder = folder_of(index);
  const CopyJob job{
      folder, os::exists(links_in(folder)) ? links_in(folder) : campaign_.origin_of(checkpoint),
      checkpoint.is_kept ? campaign_.file_of(checkpoint) : campaign_.held_file_of(checkpoint),
      checkpoint.stamp, checkpoint.is_kept};
  call_.begin([this, index, job](const std::stop_token&) {
    job.run();
    return [this, index] {
      copying_.erase(index);
      adopt(index);
      refresh(index);
      copy_next();
    };
  });
}

bool CheckpointHolder::has_own_copy(CheckpointIndex index) const {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  return checkpoint.is_kept ||
         (checkpoint.is_held && !os::exists(mark_of_links_in(folder_of(index))));
}

HeldPlace CheckpointHolder::place_of(CheckpointIndex index) const {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  return {folder_of(index), campaign_.held_file_of(checkpoint), campaign_.origin_of(checkpoint)};
}

void CheckpointHolder::prepare(os::Poller& poller) const {
  call_.prepare(poller);
  if (!held_.empty()) poller.wake_at(exchange_.next());
}

void CheckpointHolder::work(const os::Poller& poller) {
  call_.finish_if_done(poller);
  exchange_.run_if_due([&] {
    for (const CheckpointIndex index : held_) place_of(index).exchange_changes();
  });
}

void CheckpointHolder::refresh(CheckpointIndex index) const {
  if (held_.contains(index)) place_of(index).exchange_changes();
}

void CheckpointHolder::deliver_additions(CheckpointIndex index) {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  if (!checkpoint.is_held || checkpoint.judges.empty()) return;
  const std::string fallback = campaign_.dir_of(campaign_.tasks[checkpoint.judges.front()]);
  std::ranges::move(place_of(index).deliver(fallback), std::back_inserter(undelivered_));
}

void CheckpointHolder::release_unneeded(const MetricLookup& metric) {
  if (held_.empty()) return;
  // For each follower's task, the steps whose unfinished tasks need it.
  std::map<GateIndex, std::set<StepIndex>> waiting;
  std::set<StepIndex> being_read;
  for (const Task& task : campaign_.tasks) {
    if (!has_work_left(task)) continue;
    for (const GateIndex gate : task.gates) {
      const StepIndex needed = campaign_.gates[gate].step;
      if (!campaign_.steps[needed].follows) continue;
      waiting[gate].insert(campaign_.kind_of(task).step);
      if (is_active(task.progress.state) && !task.checkpoint) being_read.insert(needed);
    }
  }
  std::map<TaskIndex, std::set<StepIndex>> needers;
  for (const auto& [gate, steps] : waiting) {
    for (const TaskIndex member : campaign_.gates[gate].members)
      needers[member].insert(steps.begin(), steps.end());
  }
  std::erase_if(held_, [&](CheckpointIndex index) {
    const bool may_be_open = being_read.contains(campaign_.checkpoints[index].follower);
    if (is_needed(index, needers, may_be_open, metric)) return false;
    deliver_additions(index);
    if (is_linked_to(index)) return true;  // The copy stays. The next launch looks again.
    os::remove_file(contents_in(folder_of(index)));
    os::remove_tree(folder_of(index));
    campaign_.checkpoints[index].is_held = false;
    return true;
  });
}

bool CheckpointHolder::is_needed(CheckpointIndex index,
                                 const std::map<TaskIndex, std::set<StepIndex>>& needers,
                                 bool may_be_open, const MetricLookup& metric) const {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  if (campaign_.has_active_judge(checkpoint)) return true;
  if (checkpoint.fate != CheckpointRecord::Fate::kTaken) return false;

  bool has_judges_left = false;
  std::set<StepIndex> steps;
  for (const TaskIndex judge : checkpoint.judges) {
    has_judges_left |= has_work_left(campaign_.tasks[judge]);
    if (const auto found = needers.find(judge); found != needers.end())
      steps.insert(found->second.begin(), found->second.end());
  }
  std::erase_if(steps, [&](StepIndex step) {
    const auto& pick = campaign_.steps[step].pick;
    return pick && pick->step == checkpoint.follower && is_beaten(index, *pick, metric);
  });
  if (!steps.empty() && may_be_open) return true;
  const bool is_original_safe = has_succeeded(campaign_.tasks[checkpoint.writer].progress.state) &&
                                is_intact(campaign_.origin_of(checkpoint), checkpoint.stamp);
  return (has_judges_left || !steps.empty()) && !is_original_safe;
}

// Whether a task that has picked the checkpoint links to it, as with "ln -s {{validate.file}}
// best.pt".
bool CheckpointHolder::is_linked_to(CheckpointIndex index) const {
  const std::string held = os::real_path(folder_of(index));
  return std::ranges::any_of(campaign_.tasks, [&](const Task& task) {
    const auto& pick = campaign_.step_of(task).pick;
    if (!pick || pick->step != campaign_.checkpoints[index].follower) return false;
    const std::string dir = campaign_.dir_of(task);
    return std::ranges::any_of(os::list_folder(dir), [&](const std::string& name) {
      return os::path_inside(os::real_path(os::join_path(dir, name)), held).has_value();
    });
  });
}

// Whether each judge scores other checkpoints of the same writer better, as many as are picked.
bool CheckpointHolder::is_beaten(CheckpointIndex index, const PickRule& pick,
                                 const MetricLookup& metric) const {
  const Checkpoint& checkpoint = campaign_.checkpoints[index];
  const auto score = [&](TaskIndex judge) {
    const Task& task = campaign_.tasks[judge];
    return task.counts() && task.progress.has_result() && !task.is_stale()
               ? metric(judge, pick.metric)
               : std::nullopt;
  };
  return pick.top <= std::ranges::count_if(held_, [&](CheckpointIndex other) {
           const Checkpoint& rival = campaign_.checkpoints[other];
           if (other == index || !rival.is_held || rival.writer != checkpoint.writer ||
               rival.follower != checkpoint.follower)
             return false;
           return std::ranges::equal(
               rival.judges, checkpoint.judges, [&](TaskIndex theirs, TaskIndex ours) {
                 const auto a = score(theirs);
                 const auto b = score(ours);
                 return a && b && (is_better(*a, *b, pick.goal) || (*a == *b && other < index));
               });
         });
}

void CheckpointHolder::clear_away() {
  const std::string all = campaign_.run_dir + "/.muster/held";
  // Deepest first. Only what is empty goes.
  for (const char* pattern : {"*/*/*/**/", "*/*/*/", "*/*/", "*/"}) {
    std::vector<std::string> folders = os::glob(all, pattern);
    for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
      const std::string path = os::join_path(all, *folder);
      const bool has_only_contents_file =
          os::list_folder(path) == std::vector<std::string>{"contents"};
      if (os::real_path(path) != os::normal_path(path)) continue;
      if (has_only_contents_file) os::remove_file(contents_in(path));
      ::rmdir(path.c_str());
    }
  }
  ::rmdir(all.c_str());
}

}  // namespace muster

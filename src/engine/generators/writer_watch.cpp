#include "engine/generators/writer_watch.h"

#include <algorithm>

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kWatchedInterval = 5s;
constexpr Duration kUnwatchedInterval = 200ms;
constexpr Duration kFolderInterval = 10ms;  // While a task's folder is being made.

WriterState state_after(const Outcome& outcome) {
  const int code = outcome.exit_code.value_or(-1);
  if (code < 0 || code > 128) return WriterState::kKilled;
  return code == 0 || outcome.ending == Ending::kSaved ? WriterState::kFinished
                                                       : WriterState::kFailed;
}

}  // namespace

void WriterWatch::started(TaskIndex task) {
  const Task& writer = campaign_.tasks[task];
  if (writer.part == Part::kRemoved || writer.progress.redo || !checkpoints_.is_followed(writer))
    return;
  if (!folders_) folders_.emplace();
  writers_[task] = {};
}

void WriterWatch::is_being_ended(TaskIndex task) {
  if (writers_.contains(task)) writers_[task].state = WriterState::kBeingEnded;
}

void WriterWatch::ended(TaskIndex task, const Outcome& outcome) {
  const auto writer = writers_.extract(task);
  if (!writer) return;
  checkpoints_.look(task, state_after(outcome));
  for (const int watch : writer.mapped().watches) {
    const bool is_shared = std::ranges::any_of(
        writers_, [&](const auto& other) { return other.second.watches.contains(watch); });
    if (folders_ && !is_shared) folders_->remove(watch);
  }
}

void WriterWatch::prepare(os::Poller& poller) const {
  if (folders_) poller.watch(folders_->fd());
  for (const auto& [task, writer] : writers_)
    poller.wake_at(std::max(writer.next_look, writer.looks.next()));
}

void WriterWatch::look(const os::Poller& poller) {
  const bool has_news = folders_ && poller.is_ready(folders_->fd());
  if (has_news) folders_->drain();
  for (auto& [task, writer] : writers_) {
    if (has_news) writer.next_look = Instant();
    if (os::now() >= std::max(writer.next_look, writer.looks.next())) look_at(task, writer);
  }
}

void WriterWatch::look_at(TaskIndex task, Writer& writer) {
  const Instant began = os::now();
  checkpoints_.look(task, writer.state);
  Duration interval = kWatchedInterval;
  for (const std::string& folder : checkpoints_.folders_of(task)) {
    const int watch = folders_ ? folders_->add(folder) : -1;
    if (watch >= 0) {
      // Something may have come between the look and the watch.
      if (writer.watches.insert(watch).second) interval = Duration();
    } else if (!os::exists(folder) || os::is_folder(folder)) {
      const bool is_own =
          folder == campaign_.dir_of(campaign_.tasks[task]) && writer.watches.empty();
      interval =
          std::min(interval, is_own && !os::exists(folder) ? kFolderInterval : kUnwatchedInterval);
    }
  }
  const Instant now = os::now();
  writer.next_look =
      std::min(now + interval, checkpoints_.next_look_at(task).value_or(Instant::max()));
  writer.looks.spent(now - began);
}

}  // namespace muster

#include "probe/checkpoint_watch.h"

#include <algorithm>

#include "os/events.h"
#include "os/glob.h"
#include "os/path.h"
#include "os/writers.h"
#include "probe/task_folder.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Fate = CheckpointRecord::Fate;

constexpr Duration kFileSettling = 50ms;
constexpr Duration kClosedSettling = 400ms;  // Long enough to learn whether its writer has died.
constexpr Duration kEmptySettling = 1s;
constexpr Duration kFolderSettling = 2s;  // Nothing is open between one of its files and the next.
constexpr Duration kOpenInterval = 100ms;
constexpr Duration kMarkerInterval = 250ms;

// What will be renamed into place, unless the pattern asks for just that.
bool is_draft(std::string_view path, std::string_view pattern) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{".tmp", ".temp", ".part", ".partial", ".incomplete"},
      [&](std::string_view suffix) {
        return path.ends_with(suffix) && !pattern.ends_with(suffix);
      });
}

}  // namespace

std::vector<Sighting> CheckpointWatch::look(WriterState writer) {
  folders_.clear();
  next_look_.reset();
  std::vector<std::string> paths = os::glob(dir_, place_.pattern, &folders_);
  std::erase_if(paths, [&](const std::string& path) {
    return is_draft(path, place_.pattern) || is_own_log(path);
  });

  if (!left_open_.empty()) weigh_suspects(paths);

  const bool is_running = writer == WriterState::kRunning || writer == WriterState::kBeingEnded;
  const Instant now = os::now();
  std::vector<Sighting> found;
  bool holds_back = false;  // An earlier one is about to be taken, and must keep its place.
  for (const std::string& path : paths) {
    const std::string file = os::join_path(dir_, path);
    const auto shape = CheckpointFiles::at(file);
    const auto known = known_.find(path);
    if (!shape || (known != known_.end() && known->second == shape->stamp)) continue;

    Candidate& candidate =
        candidates_.try_emplace(path, Candidate{shape->whole, now}).first->second;
    if (candidate.whole != shape->whole) candidate = {shape->whole, now, 0, candidate.was_open};
    if (os::is_being_written(shape->files)) {
      if (!candidate.was_open) found.push_back({path, shape->stamp, Fate::kOpen});
      candidate = {shape->whole, now, candidate.open_looks + 1, true};
      look_again_at(now + kOpenInterval * std::min(candidate.open_looks, 10));
      continue;
    }
    if (!has_marker(file)) {
      if (shape->is_folder) folders_.push_back(file);
      look_again_at(now + std::max(kMarkerInterval, (now - candidate.unchanged_since) / 10));
      continue;
    }
    const Instant settled =
        candidate.unchanged_since + settling_time(*shape, candidate, &path == &paths.back());
    if (is_running && (now < settled || holds_back ||
                       (writer == WriterState::kBeingEnded && candidate.was_open))) {
      look_again_at(std::max(settled, now + kFileSettling));
      holds_back |= now < settled && candidate.whole.size > 0 && now + kClosedSettling >= settled;
      continue;
    }
    // A marker vouches for a checkpoint, whatever became of its writer afterwards.
    const bool is_gone = writer == WriterState::kKilled || writer == WriterState::kAtRest;
    const bool was_cut_short = (is_gone && candidate.was_open) ||
                               (writer == WriterState::kFailed && candidate.open_looks > 1);
    const bool is_torn = was_cut_short && (!place_.marker_of || known != known_.end());
    found.push_back({path, shape->stamp, is_torn ? Fate::kTorn : Fate::kTaken});
    known_[path] = shape->stamp;
    candidates_.erase(path);
  }
  return found;
}

// A writer that went on to another checkpoint, unseen, had finished the one before.
void CheckpointWatch::weigh_suspects(const std::vector<std::string>& paths) {
  int64_t newest_ns = 0;
  std::map<std::string, int64_t> suspects;
  for (const std::string& path : paths) {
    const auto shape = CheckpointFiles::at(os::join_path(dir_, path));
    const auto known = known_.find(path);
    if (!shape || (known != known_.end() && known->second == shape->stamp)) continue;
    newest_ns = std::max(newest_ns, shape->stamp.modified_ns);
    if (left_open_.contains(path)) suspects[path] = shape->stamp.modified_ns;
  }
  for (const auto& [path, modified_ns] : suspects) {
    if (modified_ns == newest_ns)
      candidates_[path] = {.unchanged_since = os::now(), .was_open = true};
  }
  left_open_.clear();
}

// The marker may be named from inside the checkpoint, from beside it or from the task's folder, or
// be a suffix of the checkpoint's name.
bool CheckpointWatch::has_marker(const std::string& file) const {
  if (!place_.marker_of) return true;
  const std::string marker = place_.marker_of(file);
  return std::ranges::any_of(
             std::initializer_list<std::string>{file, os::parent_of(file), dir_},
             [&](const std::string& base) { return os::exists(os::join_path(base, marker)); }) ||
         (marker.starts_with('.') && os::exists(file + marker));
}

Duration CheckpointWatch::settling_time(const CheckpointFiles& shape, const Candidate& candidate,
                                        bool is_last) const {
  if (settle_) return *settle_;
  if (place_.marker_of) return kFileSettling;
  if (shape.is_folder) return is_last || shape.files.empty() ? kFolderSettling : kClosedSettling;
  if (shape.stamp.size == 0) return kEmptySettling;
  return candidate.was_open ? kClosedSettling : kFileSettling;
}

void CheckpointWatch::look_again_at(Instant time) {
  next_look_ = std::min(next_look_.value_or(time), time);
}

}  // namespace muster

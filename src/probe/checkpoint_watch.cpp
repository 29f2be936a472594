#include "probe/checkpoint_watch.h"

#include <algorithm>

#include "base/strings.h"
#include "os/events.h"
#include "os/path.h"
#include "os/writers.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Fate = CheckpointRecord::Fate;

constexpr Duration kFileSettling = 50ms;
constexpr Duration kClosedSettling = 400ms;  // Long enough to learn whether its writer has died.
constexpr Duration kEmptySettling = 1s;
constexpr Duration kFolderSettling = 10s;     // For a folder with no sign of being complete.
constexpr Duration kUnnumberedSettling = 1s;  // Such a folder is likely to be written over soon.
constexpr Duration kOpenInterval = 100ms;
constexpr Duration kMarkerInterval = 250ms;

bool has_part(const std::map<std::string, FileStamp>& parts, const auto& part) {
  const auto same = parts.find(part.first);
  return same != parts.end() && same->second == part.second;
}

Duration age_of(const CheckpointFiles& shape) {
  return os::wall_clock() - file_time(shape.whole.modified_ns);
}

int64_t first_written_ns(const CheckpointFiles& shape) {
  int64_t first = shape.whole.modified_ns;
  for (const auto& [name, stamp] : shape.parts) first = std::min(first, stamp.modified_ns);
  return first;
}

}  // namespace

std::vector<CheckpointWatch::Found> CheckpointWatch::find() {
  std::vector<std::string> paths = find_checkpoints(dir_, place_.pattern, &folders_);
  const size_t present = paths.size();
  std::ranges::move(links_.rescued(paths), std::back_inserter(paths));
  std::vector<Found> all;
  for (size_t i = 0; i < paths.size(); ++i) {
    Found found{paths[i], os::join_path(dir_, paths[i]), {}, i >= present};
    if (found.is_rescued) found.source = links_.link_of(paths[i]);
    auto shape = CheckpointFiles::at(found.source);
    if (!shape) continue;
    found.shape = std::move(*shape);
    all.push_back(std::move(found));
  }
  std::ranges::stable_sort(all, natural_less, &Found::path);
  return all;
}

std::vector<FoundCheckpoint> CheckpointWatch::look(WriterState writer) {
  drop_links();
  folders_.clear();
  next_look_.reset();
  const std::vector<Found> all = find();
  if (!left_open_.empty()) recheck_left_open(all);

  const bool is_running = writer == WriterState::kRunning || writer == WriterState::kBeingEnded;
  if (!is_running) writer_.remove();
  const Instant now = os::now();
  std::vector<FoundCheckpoint> sightings;
  bool holds_back = false;  // An earlier checkpoint is about to be taken, and must come first.
  for (const Found& found : all) {
    const CheckpointFiles& shape = found.shape;
    if (shape.is_folder && (is_new(found) || shape.parts == last_folder_))
      folders_.push_back(found.source);
    if (!is_new(found) || (found.is_rescued && !marked_ns(found))) {
      spent_links_.push_back(found.path);
      continue;
    }
    Candidate& candidate =
        candidates_.try_emplace(found.path, Candidate{shape.whole, now}).first->second;
    if (candidate.whole != shape.whole) candidate = {shape.whole, now, 0, candidate.was_open};
    if (os::is_being_written(shape.files)) {
      if (!candidate.was_open)
        sightings.push_back({found.path, found.source, shape.stamp, Fate::kOpen});
      candidate = {shape.whole, now, candidate.open_looks + 1, true, true};
      look_again_at(now + kOpenInterval * std::min(candidate.open_looks, 10));
      continue;
    }
    if (std::exchange(candidate.is_open, false)) candidate.unchanged_since = now;
    if (!marked_ns(found)) {
      look_again_at(now + std::max(kMarkerInterval, (now - candidate.unchanged_since) / 10));
      continue;
    }
    const bool is_complete = is_surely_complete(found, all);
    const Instant settled =
        candidate.unchanged_since + settling_time(found, candidate, is_complete);
    // Only the attempt's outcome tells whether the writer was cut short.
    const bool is_orphan = (candidate.was_open || !is_complete) && writer_.has_writer_died();
    candidate.was_open |= is_orphan;
    if (is_running && (now < settled || holds_back || is_orphan ||
                       (writer == WriterState::kBeingEnded && candidate.was_open))) {
      look_again_at(std::max(settled, now + kFileSettling));
      holds_back |= now < settled && candidate.whole.size > 0 && now + kClosedSettling >= settled;
      continue;
    }
    sightings.push_back(take(found, candidate, writer, is_complete));
    candidates_.erase(found.path);
  }
  return sightings;
}

FoundCheckpoint CheckpointWatch::take(const Found& found, const Candidate& candidate,
                                      WriterState writer, bool is_complete) {
  const bool is_gone = writer == WriterState::kKilled || writer == WriterState::kAtRest;
  const bool has_died = writer == WriterState::kKilled || writer == WriterState::kFailed;
  const bool lacks_parts = !is_complete && !last_folder_.empty() && !has_grown(found);
  // With no earlier folder to compare with, nothing tells whether more was to come.
  const bool is_unsettled = !is_complete && last_folder_.empty() &&
                            age_of(found.shape) < settling_time(found, candidate, is_complete);
  const bool was_cut_short = (is_gone && candidate.was_open) || (has_died && lacks_parts) ||
                             (writer == WriterState::kKilled && is_unsettled) ||
                             (writer == WriterState::kFailed && candidate.open_looks > 1);
  // A marker vouches for a checkpoint, whatever became of its writer afterwards.
  const bool is_torn =
      was_cut_short && !found.is_rescued && (!place_.marker_of || known_.contains(found.path));
  FoundCheckpoint checkpoint_found{found.path, found.source, found.shape.stamp,
                                   is_torn ? Fate::kTorn : Fate::kTaken, has_grown(found)};
  spent_links_.push_back(found.path);
  const Parts before = checkpoint_found.completes ? Parts() : taken_[found.path].all;
  taken_.erase(found.path);
  if (found.shape.is_folder && !is_torn) {
    // Only where followers get a copy: a follower's writes to the original look like the writer's.
    if ((rule_.holds || rule_.keeps) && !is_whole_by_rule(found)) {
      TakenFolder& taken = taken_[found.path] = {found.shape.parts, found.shape.parts};
      std::erase_if(taken.fresh, [&](const auto& part) { return has_part(before, part); });
    }
    last_folder_ = found.shape.parts;
  }
  known_[found.path] = found.shape.stamp;
  return checkpoint_found;
}

void CheckpointWatch::drop_links() {
  for (const std::string& path : std::exchange(spent_links_, {})) links_.remove(path);
}

bool CheckpointWatch::is_new(const Found& found) const {
  const auto known = known_.find(found.path);
  if (known == known_.end() || has_grown(found)) return true;
  // An old folder that loses its largest file is being removed.
  const bool is_shrinking =
      found.shape.is_folder &&
      (found.shape.parts.empty() || found.shape.stamp.modified_ns <= known->second.modified_ns) &&
      found.shape.stamp.size < known->second.size;
  return known->second != found.shape.stamp && !is_shrinking;
}

bool CheckpointWatch::has_grown(const Found& found) const {
  const auto taken = taken_.find(found.path);
  if (taken == taken_.end()) return false;
  const auto& [all, fresh] = taken->second;
  return !std::ranges::all_of(found.shape.parts, [&, &old = all](const auto& part) {
    return has_part(old, part);
  }) && std::ranges::all_of(fresh, [&](const auto& part) {
    return has_part(found.shape.parts, part);
  });
}

void CheckpointWatch::overlook_additions(const std::string& path) {
  const auto shape = CheckpointFiles::at(os::join_path(dir_, path));
  const auto taken = taken_.find(path);
  if (shape && taken != taken_.end() && shape->stamp == known_[path])
    taken->second.all = shape->parts;
}

// A folder is complete once removed, once a later one is begun, or with all of last_folder_'s files
// anew.
bool CheckpointWatch::is_surely_complete(const Found& found, const std::vector<Found>& all) const {
  const CheckpointFiles& shape = found.shape;
  if (!shape.is_folder || found.is_rescued || is_whole_by_rule(found)) return true;
  if (shape.parts.empty()) return false;
  const auto is_later = [&](const Found& other) {
    return &other != &found && !other.is_rescued && !known_.contains(other.path) &&
           std::pair(first_written_ns(other.shape), &other) >
               std::pair(shape.whole.modified_ns, &found);
  };
  const auto is_there_anew = [&](const auto& part) {
    const auto own = shape.parts.find(part.first);
    return own != shape.parts.end() && own->second != part.second;
  };
  return std::ranges::any_of(all, is_later) || (!last_folder_.empty() && !has_grown(found) &&
                                                std::ranges::all_of(last_folder_, is_there_anew));
}

// A writer that went on to another checkpoint, unseen, had finished the one before.
void CheckpointWatch::recheck_left_open(const std::vector<Found>& all) {
  int64_t newest_ns = 0;
  for (const Found& found : all) {
    if (is_new(found)) newest_ns = std::max(newest_ns, found.shape.stamp.modified_ns);
  }
  for (const Found& found : all) {
    if (is_new(found) && left_open_.contains(found.path) &&
        found.shape.stamp.modified_ns == newest_ns)
      candidates_[found.path] = {.unchanged_since = os::now(), .was_open = true};
  }
  left_open_.clear();
}

// The marker may be named from inside the checkpoint, from beside it or from the task's folder, or
// be a suffix of the checkpoint's name.
std::optional<int64_t> CheckpointWatch::marked_ns(const Found& found) const {
  if (!place_.marker_of) return 0;
  const std::string file = os::join_path(dir_, found.path);
  const std::string marker = place_.marker_of(file);
  for (const std::string& path :
       {os::join_path(found.source, marker), os::join_path(os::parent_of(file), marker),
        os::join_path(dir_, marker), marker.starts_with('.') ? file + marker : ""}) {
    if (const auto status = os::status_of(path)) return status->modified_ns;
  }
  return std::nullopt;
}

// Whether the user's own rule says that `found` is whole. An earlier version's marker does not.
bool CheckpointWatch::is_whole_by_rule(const Found& found) const {
  if (rule_.settle) return true;
  const auto is_older = [&, marked = marked_ns(found)](const auto& part) {
    return part.second.modified_ns <= marked;
  };
  return place_.marker_of &&
         (!known_.contains(found.path) || std::ranges::all_of(found.shape.parts, is_older));
}

Duration CheckpointWatch::settling_time(const Found& found, const Candidate& candidate,
                                        bool is_complete) const {
  if (found.is_rescued) return {};
  if (rule_.settle) return *rule_.settle;
  if (is_whole_by_rule(found) || (place_.marker_of && !found.shape.is_folder)) return kFileSettling;
  if (found.shape.is_folder && is_complete) return kClosedSettling;
  if (found.shape.is_folder) {
    const bool is_unnumbered = std::ranges::none_of(os::name_of(found.path), is_digit);
    return is_unnumbered && last_folder_.empty() && !found.shape.parts.empty() ? kUnnumberedSettling
                                                                               : kFolderSettling;
  }
  if (found.shape.stamp.size == 0) return kEmptySettling;
  return candidate.was_open ? kClosedSettling : kFileSettling;
}

void CheckpointWatch::look_again_at(Instant time) {
  next_look_ = std::min(next_look_.value_or(time), time);
}

}  // namespace muster

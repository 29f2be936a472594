#include "probe/log_finder/tree_watch.h"

#include <algorithm>
#include <deque>

#include "os/folder_entries.h"
#include "os/path.h"
#include "probe/log_finder/workspace_paths.h"
#include "probe/logs/log_files.h"

namespace muster::logs {
namespace {

constexpr int kDepthOfNew = 8;
constexpr size_t kFoldersPerScan = 256;
constexpr size_t kEntriesPerFolder = 10'000;
constexpr size_t kFilesPerFolder = 100;
// Of the subfolders of "lightning_logs" or of a dataset, only the newest may still be written to.
constexpr size_t kSubfolders = 32;

}  // namespace

void TreeWatch::cover(const std::string& folder, int depth) {
  const std::string real = os::real_path(folder);
  if (roots_.emplace(real, depth).second) scan(real, depth, false);
}

void TreeWatch::look_again() {
  for (const auto& [folder, depth] : roots_) scan(folder, depth, false);
}

void TreeWatch::scan(const std::string& top, int depth, bool is_witnessed) {
  std::deque<std::pair<std::string, int>> waiting = {{top, depth}};
  std::set<std::string> visited;
  for (; !waiting.empty() && visited.size() < kFoldersPerScan; waiting.pop_front()) {
    const auto [folder, levels] = waiting.front();
    if (!visited.insert(folder).second ||
        (folders_.size() >= kMostFolders && !folders_.contains(folder)))
      continue;
    for (std::string& inner : scan_one(folder, is_witnessed)) {
      if (levels > 0) waiting.emplace_back(std::move(inner), levels - 1);
    }
  }
}

// Gives the subfolders to go on with, the newest first.
std::vector<std::string> TreeWatch::scan_one(const std::string& folder, bool is_witnessed) {
  folders_.insert(folder);
  if (const int handle = events_.add_for_each_write(folder); handle >= 0) handles_[handle] = folder;

  using Type = os::FolderEntry::Type;
  std::vector<std::pair<int64_t, std::string>> inner;
  size_t files = 0;
  for (const auto& [name, type] : os::folder_entries(folder, kEntriesPerFolder)) {
    std::string path = os::join_path(folder, name);
    if (type == Type::kFile) {
      if (likely_format(path) && (++files <= kFilesPerFolder || is_named_like_a_log(name)))
        note(path, is_witnessed);
    } else if (const auto status = os::status_of(path); status && status->is_folder) {
      inner.emplace_back(-status->modified_ns, name);
    }
  }
  std::ranges::sort(inner);
  std::vector<std::string> chosen;
  for (const auto& [age, name] : inner) {
    const std::string path = os::join_path(folder, name);
    const bool is_environment =
        os::exists(path + "/pyvenv.cfg") || os::exists(path + "/conda-meta");
    if (!is_environment && may_hold_logs(folder, name))
      chosen.push_back(os::is_symlink(path) ? os::real_path(path) : path);
    if (chosen.size() == kSubfolders) break;
  }
  return chosen;
}

void TreeWatch::note(const std::string& path, bool is_witnessed) {
  const os::FileStatus status = os::status_of(path).value_or(os::FileStatus());
  if (std::exchange(files_[path], status) != status || is_witnessed)
    changes_[path].is_witnessed |= is_witnessed;
}

void TreeWatch::take(const os::FolderWatch::Event& event) {
  using enum os::FolderWatch::Event::Kind;
  if (event.kind == kEventsLost) look_again();
  const auto folder = handles_.find(event.handle);
  if (folder == handles_.end()) return;
  folder->second = present_path(folder->second);
  const std::string path = os::join_path(folder->second, event.name);
  if (event.kind == kWatchEnded) {
    folders_.erase(folder->second);
    roots_.erase(folder->second);
    handles_.erase(folder);
  } else if (!event.is_folder && likely_format(path)) {
    changes_[path].is_witnessed = true;
    changes_[path].closings += event.kind == kClosed ? 1 : 0;
  } else if ((event.kind == kCreated || event.kind == kMovedIn) && os::is_folder(path) &&
             may_hold_logs(folder->second, event.name)) {
    scan(os::real_path(path), kDepthOfNew, event.kind == kCreated && event.is_folder);
  }
}

std::vector<TreeWatch::Change> TreeWatch::take_changes() {
  for (const os::FolderWatch::Event& event : events_.take_events()) take(event);
  std::vector<Change> changes;
  for (const auto& [path, change] : std::exchange(changes_, {}))
    changes.push_back({path, change.is_witnessed, change.closings});
  return changes;
}

}  // namespace muster::logs

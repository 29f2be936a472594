#include "probe/checkpoint_links.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "os/file.h"
#include "os/glob.h"
#include "os/path.h"
#include "probe/checkpoint_files.h"
#include "probe/task_folder.h"

namespace muster {
namespace {

// Whether `path` is a temporary file that will be renamed, and is not what the pattern asks for.
bool is_draft(std::string_view path, std::string_view pattern) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{".tmp", ".temp", ".part", ".partial", ".incomplete"},
      [&](std::string_view suffix) {
        return path.ends_with(suffix) && !pattern.ends_with(suffix);
      });
}

uint64_t largest_inode(const std::string& path) {
  return os::inode_of(CheckpointFiles::at(path).value_or(CheckpointFiles()).largest);
}

}  // namespace

std::vector<std::string> find_checkpoints(const std::string& dir, const std::string& pattern,
                                          std::vector<std::string>* looked_in) {
  std::vector<std::string> paths = os::glob(dir, pattern, looked_in);
  std::erase_if(
      paths, [&](const std::string& path) { return is_draft(path, pattern) || is_own_log(path); });
  return paths;
}

bool link_checkpoint(const std::string& from, const std::string& to) {
  const auto found = CheckpointFiles::at(from);
  if (!found) return false;
  try {
    return std::ranges::all_of(found->files, [&](const std::string& file) {
      const std::string link = to + file.substr(from.size());
      if (os::inode_of(link) == os::inode_of(file)) return true;
      os::make_folders(os::parent_of(link));
      os::remove_file(link);
      return ::linkat(AT_FDCWD, file.c_str(), AT_FDCWD, link.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
  } catch (const Error&) {
    return false;
  }
}

void CheckpointLinks::link_new() {
  const std::vector<std::string> present = find_checkpoints(dir_, files_.pattern);
  bool has_news = false;
  for (const std::string& path : present) {
    const std::string file = os::join_path(dir_, path);
    const auto found = CheckpointFiles::at(file);
    if (!found || std::exchange(linked_[path], found->whole) == found->whole) continue;
    has_news = true;
    // A folder that is being removed has files that are gone, and their links must stay.
    if (!link_checkpoint(file, link_of(path)) && !found->is_folder) remove(path);
  }
  if (has_news) rescued(present);
}

// A checkpoint that has only been renamed is not rescued, and its link is dropped.
std::vector<std::string> CheckpointLinks::rescued(const std::vector<std::string>& present) const {
  const bool is_absolute = files_.pattern.starts_with('/');
  std::vector<std::string> paths =
      os::glob(files_.links, files_.pattern.substr(is_absolute ? 1 : 0));
  for (std::string& path : paths) path.insert(0, is_absolute ? "/" : "");
  std::erase_if(paths,
                [&](const std::string& path) { return std::ranges::count(present, path) > 0; });
  if (paths.empty()) return paths;
  std::set<uint64_t> living;
  for (const std::string& path : present) living.insert(largest_inode(os::join_path(dir_, path)));
  std::erase_if(paths, [&](const std::string& path) {
    const bool is_renamed = living.contains(largest_inode(link_of(path)));
    if (is_renamed) remove(path);
    return is_renamed;
  });
  return paths;
}

void CheckpointLinks::remove(const std::string& path) const {
  const std::string link = os::normal_path(link_of(path));
  if (os::path_inside(os::real_path(os::parent_of(link)), files_.links)) os::remove_tree(link);
}

}  // namespace muster

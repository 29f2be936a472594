#include "os/disk_usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>
#include <unordered_set>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster::os {
namespace {

constexpr int kDeepestTree = 500;  // Each level takes a descriptor.
constexpr int64_t kStatBlock = 512;

// The device alone would not tell of a bind mount from the same file system.
std::pair<uint64_t, std::string> mount_of(const Fd& folder) {
  struct stat status {};
  ::fstat(folder.get(), &status);
  const std::string info =
      read_file(fmt::format("/proc/self/fdinfo/{}", folder.get()), 256).value_or("");
  const size_t at = info.find("mnt_id:");
  return {status.st_dev, at == kNowhere ? "" : info.substr(at, info.find('\n', at) - at)};
}

std::vector<std::string> names_in(const Fd& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(
      ::fdopendir(::fcntl(folder.get(), F_DUPFD_CLOEXEC, 0)), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      names.emplace_back(name);
  }
  return names;
}

void walk_folder(const Fd& folder, const std::string& prefix, int depth,
                 const std::function<void(TreeEntry&)>& visit) {
  using enum TreeEntry::Type;
  for (const std::string& name : names_in(folder)) {
    struct stat status {};
    if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const bool is_folder = S_ISDIR(status.st_mode);
    const Fd inner = is_folder && depth < kDeepestTree ? open_subfolder(folder, name) : Fd();
    TreeEntry entry{.path = prefix + name,
                    .type = S_ISLNK(status.st_mode) ? kLink : kFile,
                    .names = is_folder ? 1 : static_cast<uint32_t>(status.st_nlink),
                    .inode = status.st_ino,
                    .modified_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
                    .size = {status.st_blocks * kStatBlock}};
    if (is_folder) entry.type = inner ? kFolder : kClosed;
    visit(entry);
    if (inner) walk_folder(inner, prefix + name + "/", depth + 1, visit);
  }
}

}  // namespace

Fd open_subfolder(const Fd& parent, const std::string& name) {
  Fd folder(::openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder || mount_of(folder) == mount_of(parent)) return folder;
  folder = Fd();
  errno = EXDEV;
  return folder;
}

void walk_tree(const std::string& top, const std::function<void(TreeEntry&)>& visit) {
  if (const Fd folder = try_open(top, O_RDONLY | O_DIRECTORY)) walk_folder(folder, "", 0, visit);
}

Bytes disk_usage(const std::string& folder) {
  Bytes sum;
  std::unordered_set<uint64_t> shared;
  walk_tree(folder, [&](const TreeEntry& entry) {
    if (entry.names == 1 || shared.insert(entry.inode).second) sum += entry.size;
  });
  return sum;
}

}  // namespace muster::os

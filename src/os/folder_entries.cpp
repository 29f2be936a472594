#include "os/folder_entries.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <string_view>

#include "os/file.h"

namespace muster::os {
namespace {

FolderEntry::Type type_of(DIR* folder, const dirent& entry) {
  unsigned type = entry.d_type;
  struct stat status {};
  if (type == DT_UNKNOWN &&
      ::fstatat(::dirfd(folder), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
    type = IFTODT(status.st_mode);
  using enum FolderEntry::Type;
  return type == DT_REG ? kFile : type == DT_DIR ? kFolder : type == DT_LNK ? kLink : kOther;
}

// Visits at most `limit` entries. Gives the errno that cut the listing short, or 0.
int read_folder(const std::string& path, size_t limit, const auto& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) return errno;
  while (limit > 0) {
    errno = 0;  // Only errno tells a failed readdir() from the end of the folder.
    const dirent* entry = ::readdir(folder.get());
    if (entry == nullptr) return errno;
    if (const std::string_view name = entry->d_name; name == "." || name == "..") continue;
    visit(folder.get(), *entry);
    --limit;
  }
  return 0;
}

int add_names(const std::string& path, size_t limit, std::vector<std::string>& names) {
  return read_folder(path, limit,
                     [&](DIR*, const dirent& entry) { names.emplace_back(entry.d_name); });
}

}  // namespace

std::vector<std::string> list_folder(const std::string& path, size_t limit) {
  std::vector<std::string> names;
  add_names(path, limit, names);
  return names;
}

std::vector<std::string> list_whole_folder(const std::string& path) {
  std::vector<std::string> names;
  errno = add_names(path, SIZE_MAX, names);
  if (errno != 0 && errno != ENOENT) throw_errno("read the folder", path);
  return names;
}

std::vector<FolderEntry> folder_entries(const std::string& path, size_t limit) {
  std::vector<FolderEntry> entries;
  read_folder(path, limit, [&](DIR* folder, const dirent& entry) {
    entries.push_back({entry.d_name, type_of(folder, entry)});
  });
  return entries;
}

bool has_only_empty_files(const std::string& path) {
  const Fd folder = try_open(path, O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 1024> buffer{};
  const long size = ::syscall(SYS_getdents64, folder.get(), buffer.data(), buffer.size());
  // With room left for the longest name, that was all of them.
  if (size <= 0 || buffer.size() - size < sizeof(dirent64)) return false;
  for (long at = 0; at < size;) {
    const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
    at += entry->d_reclen;
    const std::string_view name = entry->d_name;
    struct stat status {};
    if (name != "." && name != ".." &&
        (::fstatat(folder.get(), entry->d_name, &status, 0) != 0 || !S_ISREG(status.st_mode) ||
         status.st_size > 0)) {
      return false;
    }
  }
  return true;
}

std::optional<int64_t> born_ns(const std::string& path) {
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) != 0 ||
      (status.stx_mask & STATX_BTIME) == 0) {
    return std::nullopt;
  }
  return status.stx_btime.tv_sec * 1'000'000'000 + status.stx_btime.tv_nsec;
}

}  // namespace muster::os

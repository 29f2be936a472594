// Files and folders. Unless it says otherwise, a function that fails throws FatalError, or
// DiskFullError where there was no room.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.h"

namespace muster::os {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Whether an errno value means a full disk, a quota or a limit on file size.
bool means_no_room(int error);

// Throws for errno: "cannot ACTION 'PATH': REASON".
[[noreturn]] void throw_errno(std::string_view action, std::string_view path = {});

// Both add O_CLOEXEC. `try_open` gives an empty Fd and leaves errno set.
Fd try_open(const std::string& path, int flags);
Fd open_file(const std::string& path, int flags);

// On failure, gives false and leaves errno set.
bool write_all(int fd, std::string_view bytes);
// Likewise. NFS takes any write, and tells of a full disk or a quota only at a close or a sync.
// This asks for that word, and leaves the file open.
bool confirm_written(int fd);
// Does both, but throws, and names `path`.
void write_to(const Fd& file, std::string_view bytes, std::string_view path);

// Gives fewer bytes than `limit` only at the end of the file, or where it cannot be read.
std::string read_at(int fd, int64_t offset, size_t limit);

// At most `limit` bytes. Gives nothing, and leaves errno set, if the file cannot be read.
std::optional<std::string> read_file(const std::string& path, size_t limit = SIZE_MAX);

// The last `limit` bytes. Empty if the file cannot be read, and never waits for a pipe's writer.
std::string read_tail(const std::string& path, int64_t limit);

// Like read_file(), but keeps the file's access time where permissions allow.
std::optional<std::string> read_unnoticed(const std::string& path);
// Judges by the access time. `earlier_inode` is the inode that `path` had before it was written.
bool was_read_since_written(const std::string& path, uint64_t earlier_inode);

void write_file(const std::string& path, std::string_view bytes);
void write_with_mode(const std::string& path, std::string_view bytes, int mode);
// Readers, and a restart after a power cut, see the old file or the new one.
void replace_file(const std::string& path, std::string_view bytes);
void rename_path(const std::string& from, const std::string& to);
void move_path(const std::string& from, const std::string& to);  // Also between file systems.
// Shares the data where the file system can. Gives false if `from` is gone.
bool copy_file(const std::string& from, const std::string& to);
void make_folders(const std::string& path);
void remove_file(const std::string& path);  // Ignores failure.
void remove_tree(const std::string& path);  // Ignores failure. Never follows a link.
void set_modified(const std::string& path, int64_t modified_ns);

struct FileStatus {
  bool is_folder = false;
  bool is_regular = false;
  bool is_executable = false;
  int64_t size = 0;
  int64_t modified_ns = 0;
  uint64_t inode = 0;

  bool operator==(const FileStatus&) const = default;
};

// These follow symbolic links, and never throw.
std::optional<FileStatus> status_of(const std::string& path);
std::optional<FileStatus> status_of(int fd);
int64_t size_of(int fd);  // Zero where there is no status, as is the inode.
uint64_t inode_of(int fd);
uint64_t inode_of(const std::string& path);
bool exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_regular(const std::string& path);
int64_t size_of(const std::string& path);      // Zero if there is no such file.
int64_t modified_ns(const std::string& path);  // Likewise.
bool is_symlink(const std::string& path);
std::optional<std::string> link_target(const std::string& path);  // Nothing if `path` is no link.

}  // namespace muster::os

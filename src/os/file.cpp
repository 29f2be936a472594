#include "os/file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include <fmt/core.h>

#include "base/errors.h"
#include "os/path.h"

namespace muster::os {
namespace {

FileStatus from_stat(const struct stat& status) {
  return {.is_folder = S_ISDIR(status.st_mode),
          .is_regular = S_ISREG(status.st_mode),
          .is_executable = (status.st_mode & S_IXUSR) != 0,
          .size = status.st_size,
          .modified_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .inode = status.st_ino};
}

}  // namespace

Fd::~Fd() {
  if (fd_ < 0) return;
  const int error = errno;
  ::close(fd_);
  errno = error;
}

bool means_no_room(int error) { return error == ENOSPC || error == EDQUOT || error == EFBIG; }

void throw_errno(std::string_view action, std::string_view path) {
  const int error = errno;
  const std::string message =
      path.empty() ? fmt::format("cannot {}: {}", action, std::strerror(error))
                   : fmt::format("cannot {} '{}': {}", action, path, std::strerror(error));
  if (means_no_room(error)) throw DiskFullError("the disk is full: " + message);
  throw FatalError(message);
}

Fd try_open(const std::string& path, int flags) {
  return Fd(::open(path.c_str(), flags | O_CLOEXEC, 0666));
}

Fd open_file(const std::string& path, int flags) {
  Fd fd = try_open(path, flags);
  if (!fd) throw_errno((flags & O_CREAT) != 0 ? "create" : "open", path);
  return fd;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool confirm_written(int fd) {
  const int copy = ::fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0 || ::close(copy) == 0 || errno == EINTR) return true;
  const int error = errno;
  ::fsync(fd);  // Or the kernel would tell the same to the next writer, when there is room again.
  errno = error;
  return false;
}

void write_to(const Fd& file, std::string_view bytes, std::string_view path) {
  if (!write_all(file.get(), bytes) || !confirm_written(file.get())) throw_errno("write", path);
}

std::string read_at(int fd, int64_t offset, size_t limit) {
  std::string bytes(limit, '\0');
  size_t filled = 0;
  while (filled < limit) {
    const ssize_t count =
        ::pread(fd, &bytes[filled], limit - filled, offset + static_cast<int64_t>(filled));
    if (count <= 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

std::optional<std::string> read_file(const std::string& path, size_t limit) {
  const Fd fd = try_open(path, O_RDONLY);
  if (!fd) return std::nullopt;
  // Pipes and the files of /proc do not know their size.
  std::string bytes;
  while (bytes.size() < limit) {
    const size_t filled = bytes.size();
    bytes.resize(filled + std::min(std::clamp<size_t>(filled, 4096, 1 << 20), limit - filled));
    const ssize_t count = ::read(fd.get(), &bytes[filled], bytes.size() - filled);
    if (count < 0) return std::nullopt;
    bytes.resize(filled + count);
    if (count == 0) break;
  }
  return bytes;
}

std::string read_tail(const std::string& path, int64_t limit) {
  const Fd file = try_open(path, O_RDONLY | O_NONBLOCK);
  const int64_t size = size_of(file.get());
  const int64_t length = std::min(size, limit);
  return read_at(file.get(), size - length, length);
}

std::optional<std::string> read_unnoticed(const std::string& path) {
  const Fd fd = try_open(path, O_RDONLY | O_NONBLOCK | O_NOATIME);
  const auto status = status_of(fd.get());
  if (!status) return read_file(path);  // O_NOATIME is for the file's owner only.
  return read_at(fd.get(), 0, status->size);
}

bool was_read_since_written(const std::string& path, uint64_t earlier_inode) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return false;
  const std::pair read(status.st_atim.tv_sec, status.st_atim.tv_nsec);
  const std::pair written(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  // The two times are equal in a new file that nobody has read.
  return status.st_ino == earlier_inode ? read >= written : read > written;
}

void write_file(const std::string& path, std::string_view bytes) {
  const Fd fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  write_to(fd, bytes, path);
}

void write_with_mode(const std::string& path, std::string_view bytes, int mode) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (::fchmod(file.get(), mode) != 0) throw_errno("write", path);
  write_to(file, bytes, path);
}

void replace_file(const std::string& path, std::string_view bytes) {
  const std::string draft = fmt::format("{}.{}.tmp", path, ::getpid());
  const Fd fd = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  if (!write_all(fd.get(), bytes) || ::fsync(fd.get()) != 0) {
    const int error = errno;
    ::unlink(draft.c_str());
    errno = error;
    throw_errno("write", path);
  }
  rename_path(draft, path);
}

void rename_path(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_errno("move", from);
}

void move_path(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) return;
  if (errno != EXDEV) throw_errno("move a file to", to);
  using enum std::filesystem::copy_options;
  const std::string draft = fmt::format("{}.{}.tmp", to, ::getpid());
  std::error_code error;
  std::filesystem::copy(from, draft, recursive | copy_symlinks, error);
  if (error) {
    remove_tree(draft);
    errno = error.value();
    throw_errno("move a file to", to);
  }
  rename_path(draft, to);
  remove_tree(from);
}

bool copy_file(const std::string& from, const std::string& to) {
  const Fd source = try_open(from, O_RDONLY | O_NONBLOCK);
  if (!source && errno == ENOENT) return false;
  struct stat status {};
  if (!source || ::fstat(source.get(), &status) != 0) throw_errno("read", from);
  make_folders(parent_of(to));
  remove_file(to);
  const Fd target = open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  ::fchmod(target.get(), status.st_mode & 0777);
  if (::ioctl(target.get(), FICLONE, source.get()) == 0) return true;
  for (int64_t offset = 0; offset < status.st_size;) {
    const std::string chunk =
        read_at(source.get(), offset, std::min<int64_t>(status.st_size - offset, 1 << 20));
    if (chunk.empty()) break;
    write_to(target, chunk, to);
    offset += std::ssize(chunk);
  }
  return true;
}

void make_folders(const std::string& path) {
  if (::mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return;
  if (errno == ENOENT && parent_of(path) != path) {
    make_folders(parent_of(path));
    if (::mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return;
  }
  throw_errno("create the folder", path);
}

void remove_file(const std::string& path) { ::unlink(path.c_str()); }

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

void set_modified(const std::string& path, int64_t modified_ns) {
  const timespec time{modified_ns / 1'000'000'000, modified_ns % 1'000'000'000};
  ::utimensat(AT_FDCWD, path.c_str(), std::array{time, time}.data(), 0);
}

std::optional<std::string> link_target(const std::string& path) {
  std::error_code error;
  std::string target = std::filesystem::read_symlink(path, error);
  return error ? std::nullopt : std::optional(std::move(target));
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return from_stat(status);
}

std::optional<FileStatus> status_of(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) return std::nullopt;
  return from_stat(status);
}

int64_t size_of(int fd) { return status_of(fd).value_or(FileStatus()).size; }
uint64_t inode_of(int fd) { return status_of(fd).value_or(FileStatus()).inode; }
uint64_t inode_of(const std::string& path) { return status_of(path).value_or(FileStatus()).inode; }

bool exists(const std::string& path) { return status_of(path).has_value(); }

bool is_folder(const std::string& path) {
  const auto status = status_of(path);
  return status && status->is_folder;
}

bool is_regular(const std::string& path) {
  return status_of(path).value_or(FileStatus()).is_regular;
}
int64_t size_of(const std::string& path) { return status_of(path).value_or(FileStatus()).size; }
int64_t modified_ns(const std::string& path) {
  return status_of(path).value_or(FileStatus()).modified_ns;
}

bool is_symlink(const std::string& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
}

}  // namespace muster::os

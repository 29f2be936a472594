// How far a growing file has been read.
#pragma once

#include <functional>
#include <string_view>

#include "os/file.h"

namespace muster::os {

// A file that is open for one round of reading. Only opening makes NFS tell the present size.
struct OpenFile {
  explicit OpenFile(const std::string& path);  // Waits for no pipe's writer.

  Fd fd;
  FileStatus status;  // Not that of a regular file if there is none.
};

class ReadMark {
 public:
  // With `may_be_rewritten`, it also notices other content under the same inode.
  explicit ReadMark(bool may_be_rewritten = true) : may_be_rewritten_(may_be_rewritten) {}

  // Whether the open file no longer starts with what has been read.
  bool is_outdated(int fd, const FileStatus& status) const;
  bool is_at_end_of(const FileStatus& status) const {
    return status == status_ && offset_ >= status.size;
  }

  // Gives `take` what is new, and takes its size from `budget`. Gives whether the end is reached.
  bool read(int fd, const FileStatus& status, size_t& budget,
            const std::function<void(std::string_view)>& take);

  int64_t offset() const { return offset_; }
  void rewind(int64_t offset = 0);

 private:
  bool may_be_rewritten_;
  std::optional<FileStatus> status_;
  int64_t offset_ = 0;
  uint64_t edges_ = 0;
};

// A digest of the first and the last bytes before `end`.
uint64_t digest_edges(int fd, int64_t end);

}  // namespace muster::os

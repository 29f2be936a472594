#include "os/read_mark.h"

#include <fcntl.h>

#include <algorithm>

#include "base/digest.h"

namespace muster::os {

OpenFile::OpenFile(const std::string& path)
    : fd(try_open(path, O_RDONLY | O_NONBLOCK)),
      status(status_of(fd.get()).value_or(FileStatus())) {}

uint64_t digest_edges(int fd, int64_t end) {
  constexpr int64_t kEdge = 4096;
  const int64_t length = std::min(end, kEdge);
  return Digester().add(read_at(fd, 0, length)).add(read_at(fd, end - length, length)).value();
}

bool ReadMark::is_outdated(int fd, const FileStatus& status) const {
  if (!status_) return false;
  if (status.inode != status_->inode || status.size < offset_) return true;
  if (!may_be_rewritten_ || offset_ == 0) return false;
  const bool changed_in_place =
      status.size == status_->size && status.modified_ns != status_->modified_ns;
  return changed_in_place || digest_edges(fd, offset_) != edges_;
}

bool ReadMark::read(int fd, const FileStatus& status, size_t& budget,
                    const std::function<void(std::string_view)>& take) {
  constexpr int64_t kChunk = 256 << 10;
  const bool is_new = offset_ < status.size || !status_;
  while (offset_ < status.size && budget > 0) {
    const std::string chunk = read_at(fd, offset_, std::min(status.size - offset_, kChunk));
    if (chunk.empty()) break;
    take(chunk);
    offset_ += std::ssize(chunk);
    budget -= std::min(budget, chunk.size());
  }
  status_ = status;
  if (is_new && may_be_rewritten_) edges_ = digest_edges(fd, offset_);
  return offset_ >= status.size || budget > 0;
}

void ReadMark::rewind(int64_t offset) {
  status_.reset();
  offset_ = offset;
}

}  // namespace muster::os

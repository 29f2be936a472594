// Tells whether files have changed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "os/file.h"

namespace muster {

// A file counts by its content, so that a checkout or a `touch` changes nothing. Reading a dataset
// would take too long, so a larger file than this counts by its size and time.
inline constexpr int64_t kLargestFileRead = 16 << 20;

class FileDigests {
 public:
  // The digest of a file, or of all that is in a folder. Nothing if `path` does not exist. The
  // first answer for a path is remembered.
  std::optional<uint64_t> remembered(const std::string& path);

  // The digest of `path` as it is now. A large folder is read again only now and then.
  std::optional<uint64_t> current(const std::string& path);

  // Supplies a file's digest, so that the file is not read while it has this status.
  void know(const std::string& path, const os::FileStatus& status, uint64_t digest) {
    entries_[path] = {status, digest};
  }
  // Fixes a file's digest from now on, also as part of a folder, whatever becomes of the file.
  void pin(const std::string& path, uint64_t digest) { pinned_[path] = digest; }

 private:
  uint64_t digest_folder(const std::string& folder) const;

  struct Entry {
    std::optional<os::FileStatus> status;
    std::optional<uint64_t> digest;
    Instant trusted_until;
  };

  std::unordered_map<std::string, Entry> entries_;
  std::unordered_map<std::string, uint64_t> pinned_;
};

}  // namespace muster

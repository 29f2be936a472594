// Tells which files of the code differ from what they were at launch.
#pragma once

#include <optional>

#include "os/events.h"
#include "os/folder_watch.h"
#include "probe/code/code_copy.h"
#include "probe/file_digests.h"

namespace muster {

// The present digests of edited files, by absolute path. Nothing for a file that is gone.
using Edits = std::map<std::string, std::optional<uint64_t>>;

class EditWatch {
 public:
  explicit EditWatch(CodeCopy copy);

  const CodeCopy& copy() const { return copy_; }
  const Edits& edits();

  // The listing of the code as it is with `edits`.
  Listing listing_with(const Edits& edits) const;

 private:
  void watch_folders();

  CodeCopy copy_;
  FileDigests digests_;
  Edits edits_;
  size_t files_looked_at_ = 0;
  bool has_tried_to_watch_ = false;
  std::optional<os::FolderWatch> folders_;  // Spares a look at each file before each quick task.
};

}  // namespace muster

// Notices when the code that tasks run from is edited.
#pragma once

#include <string>
#include <vector>

#include "probe/file_digests.h"

namespace muster {

// Code is what looks like it, by its extension or its "#!", in the first few thousand files under a
// folder. Hidden folders, runs and Python environments are passed over.
class CodeWatch {
 public:
  CodeWatch(std::string folder, const std::vector<std::string>& ignored_paths);

  // "DIGEST PATH" for each file, as it was at first.
  std::vector<std::string> listing() const;

  // Both give paths relative to the folder. A file that changes is named once.
  std::vector<std::string> changed_since(const std::vector<std::string>& listing) const;
  std::vector<std::string> newly_changed();

 private:
  struct File {
    std::string path;
    uint64_t digest = 0;
    bool is_reported = false;
  };

  std::string folder_;
  FileDigests digests_;
  std::vector<File> files_;
};

}  // namespace muster

// A campaign's code as it was at a launch, and the single private file that holds a copy of it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/command.h"
#include "model/origin.h"
#include "os/file.h"

namespace muster {

struct CodeFile {
  enum class Hold {
    kCopied,
    kMaybeMade,  // A task may make the file. Tasks with needs get it as it is now.
    kLive,       // Tasks reach the file in a way that bypasses a copy, such as "pip install -e".
  };

  Hold hold = Hold::kCopied;
  bool is_code = true;  // If false, the file is copied, but an edit makes no new version.
  uint64_t digest = 0;
  os::FileStatus status;
  int64_t offset = 0;  // Where the file's content starts, among that of all files.

  // Whether a task that runs with `order` gets this file as it was at launch.
  bool is_held_for(const CodeOrder& order) const {
    return order.use != CodeUse::kInPlace &&
           (hold == Hold::kCopied || (hold == Hold::kMaybeMade && !order.has_needs));
  }
};

struct CodeCopy {
  std::string home;                       // The campaign's folder.
  std::map<std::string, CodeFile> files;  // By their absolute paths.
  std::vector<std::string> roots;         // The folders that the files were found in.

  Listing listing() const;

  // Writes the copy into `folder`, with the `contents` of all files, and gives its path.
  std::string save(const std::string& folder, std::string_view contents) const;
  // Paths are stored as seen from `home`, which may have moved. Throws FatalError.
  static CodeCopy load(const std::string& path, const std::string& home);
  static std::string content_of(int saved, const CodeFile& file);
};

}  // namespace muster

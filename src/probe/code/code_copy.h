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
    kMaybeMade,  // A task may make it for those that need it. These get the file as it is.
    kLive,       // Tasks reach it by a way that a copy cannot stand in, such as "pip install -e".
  };

  Hold hold = Hold::kCopied;
  bool is_code = true;  // Otherwise it is only copied, and makes no other version of the code.
  uint64_t digest = 0;
  os::FileStatus status;
  int64_t offset = 0;  // Of its content, among that of all files.

  // Whether a task that runs with `order` gets this file as it was at launch.
  bool is_held_for(const CodeOrder& order) const {
    return order.use != CodeUse::kInPlace &&
           (hold == Hold::kCopied || (hold == Hold::kMaybeMade && !order.has_needs));
  }
};

struct CodeCopy {
  std::string home;                       // The campaign's folder.
  std::map<std::string, CodeFile> files;  // By their absolute paths.
  std::vector<std::string> roots;         // The folders that they were found in.

  Listing listing() const;

  // Writes the file into `folder`, with `contents` of all files, and gives its path.
  std::string save(const std::string& folder, std::string_view contents) const;
  // Paths are stored as seen from `home`, which may have moved. Throws FatalError.
  static CodeCopy load(const std::string& path, const std::string& home);
  static std::string content_of(int saved, const CodeFile& file);
};

}  // namespace muster

#pragma once

#include <string>

#include "os/file.h"
#include "os/path.h"
#include "os/token.h"

namespace muster::os {

// A new folder that is removed, with all in it, when this is destroyed.
class ScratchFolder {
 public:
  // The folder's path is `prefix` and some random letters.
  explicit ScratchFolder(const std::string& prefix) : path_(prefix + new_token()) {
    make_folders(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(path_); }

  const std::string& path() const { return path_; }
  std::string file(std::string_view name) const { return join_path(path_, name); }

 private:
  std::string path_;
};

}  // namespace muster::os

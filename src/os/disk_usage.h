// The room that files take on disk. Nothing here follows a link or enters another mount.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/units.h"
#include "os/file.h"

namespace muster::os {

struct TreeEntry {
  // kClosed is a folder that was not entered: a mount, or one that cannot be read.
  enum class Type : uint8_t { kFile, kFolder, kLink, kClosed };

  std::string path;  // Relative to the top of the tree.
  Type type = Type::kFile;
  uint32_t names = 1;  // Its hard links, wherever they are. A folder has one.
  uint64_t inode = 0;
  int64_t modified_ns = 0;
  Bytes size;  // Its blocks, and not its length.
};

// Visits all that is under `top`, each folder just before its content. Never throws by itself.
void walk_tree(const std::string& top, const std::function<void(TreeEntry&)>& visit);

// All that is under `folder`, with hard links to one file counted once. Zero if it is absent.
Bytes disk_usage(const std::string& folder);

// Opens the folder `name` in `parent`. Gives an empty Fd, with errno set, for a link or a mount.
Fd open_subfolder(const Fd& parent, const std::string& name);

}  // namespace muster::os

// Tells of changes in folders. Sees nothing that other hosts do.
#pragma once

#include <string>
#include <vector>

#include "os/file.h"

namespace muster::os {

class FolderWatch {
 public:
  struct Event {
    enum class Kind { kWritten, kClosed, kCreated, kMovedIn, kWatchEnded, kEventsLost };

    Kind kind = Kind::kWritten;
    int handle = -1;
    std::string name;  // In the handle's folder.
    bool is_folder = false;
  };

  // Reports a file that is closed after writing, or moved into the folder.
  explicit FolderWatch(const std::string& folder);
  FolderWatch();  // Watches no folder until one is added.

  // These give a handle for remove(), or -1. Each reports more than the one before.
  int add(const std::string& folder);  // Also new files and folders.
  int add_for_each_write(const std::string& folder);
  void remove(int handle);

  bool add_for_any_change(const std::string& folder);  // False if the watch cannot be added.

  // False where the kernel has no watch to spare. The caller must then poll the folder.
  bool works() const { return static_cast<bool>(fd_); }
  int fd() const { return fd_.get(); }

  bool drain();                      // Discards pending events, and gives whether there were any.
  std::vector<Event> take_events();  // Leaves some if they come as fast as they are read.

 private:
  Fd fd_;
};

}  // namespace muster::os

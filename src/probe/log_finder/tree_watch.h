// Notices changes to files that may be logs, under some folders. It lasts from task to task, since
// looking through the folders costs more than a short task does.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "os/file.h"
#include "os/folder_watch.h"

namespace muster::logs {

class TreeWatch {
 public:
  struct Change {
    std::string path;
    bool is_witnessed = false;  // Otherwise the file was just found so, and may be of any age.
    int closings = 0;           // By those who had it open for writing.
  };

  // Watches `folder`, as many levels under it as `depth` says, and every folder that is made there.
  void cover(const std::string& folder, int depth);
  // Whether so much has been covered that a new watch would serve better.
  bool is_full() const { return folders_.size() >= kMostFolders / 2; }

  int fd() const { return events_.fd(); }  // Negative where the kernel has no watch to spare.
  std::vector<Change> take_changes();
  // Looks through the folders again, for what the kernel does not tell: all, if fd() is negative,
  // and otherwise what other hosts write.
  void look_again();

 private:
  static constexpr size_t kMostFolders = 2048;

  void scan(const std::string& top, int depth, bool is_witnessed);
  std::vector<std::string> scan_one(const std::string& folder, bool is_witnessed);
  void take(const os::FolderWatch::Event& event);
  void note(const std::string& path, bool is_witnessed);

  os::FolderWatch events_;
  std::map<std::string, int> roots_;  // Each with its depth.
  std::map<int, std::string> handles_;
  std::set<std::string> folders_;
  std::map<std::string, os::FileStatus> files_;  // As the last scan found them.
  std::map<std::string, Change> changes_;        // By path, which they lack until they are taken.
};

}  // namespace muster::logs

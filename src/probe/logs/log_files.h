// Finds the logs in a task's folder.
//
//   .logs/2/task/PATH   a log of the task's own folder, as attempt 2 left it
//   .logs/2/cwd/PATH    a log that attempt 2 wrote under its working folder
//   .logs/2/root/PATH   one that it wrote elsewhere
//   .logs/2/doubts      what its supervisor could not tell
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/folder_entries.h"
#include "os/read_mark.h"
#include "probe/logs/log_source.h"

namespace muster::logs {

inline constexpr std::string_view kDoubtsFile = "doubts";

std::string attempt_folder(const std::string& dir, int attempt);  // "DIR/.logs/2"
// The number of the attempt that "stdout.log" is of, among the names in a task's folder.
int latest_attempt(const std::vector<os::FolderEntry>& entries);

// Whether a folder of this name can hold logs, if `parent` does.
bool may_hold_logs(const std::string& parent, std::string_view name);

// The start of a file, by which format_of() can judge it: a few lines, however wide.
std::string head_of(const os::OpenFile& file);
inline constexpr int64_t kLongestHead = 1 << 20;

// Something that a supervisor could not tell of a log outside the task's folder.
struct Doubt {
  int attempt = 1;
  bool is_shared = false;  // The task wrote to it, but not alone. Otherwise it may not have.
  std::string text;
};

std::string encode(const Doubt& doubt);  // A line of the file of doubts.

struct FoundLogs {
  std::vector<LogFile> files;  // In the order of their attempts, and then of their names.
  std::vector<Doubt> doubts;
  int latest_attempt = 1;
};

// Can be asked again and again while the task runs, and judges a file's content only if it changed.
class LogSearch {
 public:
  struct Where {
    // A glob, relative to the task's folder or absolute. If empty, all that looks like a log.
    std::string pattern;
    bool is_own = false;  // What it matches outside the folder is this task's alone.
  };

  LogSearch(std::string dir, Where where) : dir_(std::move(dir)), where_(std::move(where)) {}

  FoundLogs find();

 private:
  struct Judged {
    os::FileStatus status;
    std::optional<Format> format;
  };

  void add_own(const std::vector<os::FolderEntry>& top, FoundLogs& found);
  void add_kept(int attempt, FoundLogs& found);
  void add(const std::string& path, const std::string& name, int attempt, bool is_vouched_for,
           FoundLogs& found);
  void add_output(FoundLogs& found) const;
  std::optional<Format> format_at(const std::string& path, const std::string& name,
                                  bool is_vouched_for);

  std::string dir_;
  Where where_;
  std::map<std::string, Judged> judged_;
};

// Before an attempt starts in a folder that an earlier one has used: keeps that one's logs, which
// the next may overwrite. Throws FatalError.
void keep_earlier_logs(const std::string& dir);

}  // namespace muster::logs

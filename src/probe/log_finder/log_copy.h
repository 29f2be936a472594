// Keeps a task's own copy of a log from elsewhere, which the next task may overwrite and which
// other hosts may not see.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/units.h"
#include "metrics/logs/formats.h"
#include "os/read_mark.h"

namespace muster::logs {

// What a file held before an attempt began.
struct EarlierContent {
  int64_t size = 0;
  uint64_t edges = 0;

  static EarlierContent of(const std::string& path);
};

// All functions throw FatalError.
class LogCopy {
 public:
  LogCopy(Format format, std::string to, EarlierContent earlier)
      : format_(format), to_(std::move(to)), earlier_(earlier) {}

  // Copies about `budget` bytes of what the attempt has added. Gives whether that was all.
  bool update(const std::string& from, size_t budget);
  void remove() const { os::remove_file(to_); }

 private:
  bool update(const std::string& from, const os::Fd& file, const os::FileStatus& status,
              size_t budget);
  void begin(int fd, const os::FileStatus& status);

  Format format_;
  std::string to_;
  EarlierContent earlier_;
  os::ReadMark mark_;
  os::Fd original_;  // For the last lines of a file that has been removed.
  os::Fd copy_;
  bool is_linked_ = false;
};

// Writes the values of a task's runs in MLflow's database as its file store would have them.
class MlflowExport {
 public:
  MlflowExport(std::string to, std::string dir, Timestamp since)
      : to_(std::move(to)), dir_(std::move(dir)), since_(since) {}

  bool update(const std::string& from, size_t budget, Duration patience);  // As LogCopy's.
  bool has_runs() const { return !last_rows_.empty(); }

 private:
  std::string to_;
  std::string dir_;
  Timestamp since_;
  std::map<std::string, int64_t> last_rows_;
};

}  // namespace muster::logs

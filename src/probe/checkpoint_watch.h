// Finds the checkpoints that one task has written, and never one that it is still writing.
//
// A checkpoint is whole when nobody has it open for writing, its marker is there if it needs one,
// and it has stayed the same for a moment.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/task_source.h"
#include "probe/checkpoint_files.h"

namespace muster {

enum class WriterState {
  kRunning,
  kBeingEnded,  // It has been told to end, which may cut a write short.
  kAtRest,      // It has not run since this launch began.
  kFinished,    // It has just ended, as it meant to.
  kFailed,
  kKilled,
};

struct Sighting {
  std::string path;
  FileStamp stamp;
  bool is_torn = false;  // Its writer died with it open.
};

class CheckpointWatch {
 public:
  CheckpointWatch(std::string dir, CheckpointPlace place, std::optional<Duration> settle)
      : dir_(std::move(dir)), place_(std::move(place)), settle_(settle) {}

  const std::string& pattern() const { return place_.pattern; }

  // This version has been dealt with.
  void know(const std::string& path, const FileStamp& stamp) { known_[path] = stamp; }

  // The versions that are new, in natural order. Each is given once.
  std::vector<Sighting> look(WriterState writer);

  // After a look: where a change would matter, and when to look again even without one.
  const std::vector<std::string>& folders() const { return folders_; }
  std::optional<Instant> next_look() const { return next_look_; }

 private:
  struct Candidate {
    FileStamp whole;
    Instant unchanged_since;
    int open_looks = 0;  // Since it last changed.
    bool was_open = false;
  };

  bool has_marker(const std::string& file) const;
  Duration settling_time(const CheckpointFiles& shape, const Candidate& candidate,
                         bool is_last) const;
  void look_again_at(Instant time);

  std::string dir_;
  CheckpointPlace place_;
  std::optional<Duration> settle_;
  std::map<std::string, FileStamp> known_;
  std::map<std::string, Candidate> candidates_;
  std::vector<std::string> folders_;
  std::optional<Instant> next_look_;
};

}  // namespace muster

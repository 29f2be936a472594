// Finds the checkpoints that one task has written, and never one that it is still writing.
//
// A checkpoint is whole when nobody has it open for writing, its marker is there if it needs one,
// and it has stayed the same for a moment.
#pragma once

#include <map>
#include <optional>
#include <set>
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
  CheckpointRecord::Fate fate = CheckpointRecord::Fate::kTaken;
};

class CheckpointWatch {
 public:
  CheckpointWatch(std::string dir, CheckpointPlace place, std::optional<Duration> settle)
      : dir_(std::move(dir)), place_(std::move(place)), settle_(settle) {}

  const std::string& pattern() const { return place_.pattern; }

  // This version has been dealt with.
  void know(const std::string& path, const FileStamp& stamp) {
    known_[path] = stamp;
    left_open_.erase(path);
  }
  // An earlier launch last saw it being written, and its writer has not succeeded since.
  void suspect(const std::string& path) { left_open_.insert(path); }

  // The versions that are new, in natural order. Each is given once, and once before that
  // if it is seen being written.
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

  void weigh_suspects(const std::vector<std::string>& paths);
  bool has_marker(const std::string& file) const;
  Duration settling_time(const CheckpointFiles& shape, const Candidate& candidate,
                         bool is_last) const;
  void look_again_at(Instant time);

  std::string dir_;
  CheckpointPlace place_;
  std::optional<Duration> settle_;
  std::map<std::string, FileStamp> known_;
  std::set<std::string> left_open_;
  std::map<std::string, Candidate> candidates_;
  std::vector<std::string> folders_;
  std::optional<Instant> next_look_;
};

}  // namespace muster

// Finds the checkpoints that one task has written, and never one that it is still writing.
//
// A checkpoint is whole when nobody has it open for writing, its marker is there if it needs one,
// and it has stayed the same for a moment. Nothing is open between one file of a folder and the
// next, so a folder also needs a sign that it is complete, or else a long wait.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/task_source.h"
#include "probe/checkpoint_files.h"
#include "probe/checkpoint_links.h"
#include "probe/writer_note.h"

namespace muster {

enum class WriterState {
  kRunning,
  kBeingEnded,  // The writer has been told to end, which may cut a write short.
  kAtRest,      // The writer has not run since this launch began.
  kFinished,    // The writer has just ended, as it meant to.
  kFailed,
  kKilled,
};

struct FoundCheckpoint {
  std::string path;
  std::string source;  // Where to read the checkpoint: at `path`, or its link once it is removed.
  FileStamp stamp;
  CheckpointRecord::Fate fate = CheckpointRecord::Fate::kTaken;
  bool completes = false;  // The version last taken at this path was only a part of this one.
};

class CheckpointWatch {
 public:
  // `links` is as in FollowedFiles.
  CheckpointWatch(const std::string& dir, CheckpointPlace place, const FollowRule& rule,
                  std::string links)
      : dir_(dir),
        place_(std::move(place)),
        rule_(rule),
        writer_(links),
        links_(dir, {place_.pattern, std::move(links)}) {}

  const std::string& pattern() const { return place_.pattern; }

  // Marks this version of the checkpoint at `path` as dealt with.
  void know(const std::string& path, const FileStamp& stamp) {
    known_[path] = stamp;
    left_open_.erase(path);
  }
  // Notes that an earlier launch last saw `path` being written, and no writer has succeeded since.
  void suspect(const std::string& path) { left_open_.insert(path); }
  // Treats what has just come into the folder `path` as a follower's, not the checkpoint's.
  void overlook_additions(const std::string& path);

  // The new versions of checkpoints, in natural order. Each is given once, and once before that if
  // it is seen being written. Their sources stay until the next look(), or drop_links().
  std::vector<FoundCheckpoint> look(WriterState writer);
  void drop_links();

  // After a look: where a change would matter, and when to look again even without one.
  const std::vector<std::string>& folders() const { return folders_; }
  std::optional<Instant> next_look() const { return next_look_; }

 private:
  struct Found {
    std::string path;
    std::string source;
    CheckpointFiles shape;
    bool is_rescued = false;
  };
  struct Candidate {
    FileStamp whole;
    Instant unchanged_since;
    int open_looks = 0;  // Looks that found it open since it last changed.
    bool was_open = false;
    bool is_open = false;  // At the last look.
  };
  using Parts = std::map<std::string, FileStamp>;
  struct TakenFolder {
    Parts all;
    Parts fresh;  // The parts that the previous version did not have.
  };

  std::vector<Found> find();
  bool is_new(const Found& found) const;
  bool has_grown(const Found& found) const;
  bool is_surely_complete(const Found& found, const std::vector<Found>& all) const;
  void recheck_left_open(const std::vector<Found>& all);
  std::optional<int64_t> marked_ns(const Found& found) const;  // Nothing if the marker is missing.
  bool is_whole_by_rule(const Found& found) const;
  Duration settling_time(const Found& found, const Candidate& candidate, bool is_complete) const;
  FoundCheckpoint take(const Found& found, const Candidate& candidate, WriterState writer,
                       bool is_complete);
  void look_again_at(Instant time);

  std::string dir_;
  CheckpointPlace place_;
  FollowRule rule_;
  WriterNote writer_;
  CheckpointLinks links_;
  std::map<std::string, FileStamp> known_;
  std::set<std::string> left_open_;
  std::map<std::string, Candidate> candidates_;
  Parts last_folder_;                         // The parts of the last folder that was taken.
  std::map<std::string, TakenFolder> taken_;  // The folders that may yet turn out to grow.
  std::vector<std::string> spent_links_;
  std::vector<std::string> folders_;
  std::optional<Instant> next_look_;
};

}  // namespace muster

// Hard links to a running task's checkpoints. They cost nothing, and keep a checkpoint that its
// writer removes before the runner has taken it, or while there is no runner.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/pipeline.h"

namespace muster {

// What a pattern matches in a task's folder, without Muster's logs and the task's drafts.
std::vector<std::string> find_checkpoints(const std::string& dir, const std::string& pattern,
                                          std::vector<std::string>* looked_in = nullptr);

// Gives false if some file of the checkpoint cannot be linked.
bool link_checkpoint(const std::string& from, const std::string& to);

class CheckpointLinks {
 public:
  // `dir` is the writer's folder.
  CheckpointLinks(std::string dir, FollowedFiles files)
      : dir_(std::move(dir)), files_(std::move(files)) {}

  void link_new();  // Called by the writer's supervisor.

  // The checkpoints that survive only as links, given those that are `present`.
  std::vector<std::string> rescued(const std::vector<std::string>& present) const;
  std::string link_of(const std::string& path) const { return files_.links + "/" + path; }
  void remove(const std::string& path) const;

 private:
  std::string dir_;
  FollowedFiles files_;
  std::map<std::string, FileStamp> linked_;
};

}  // namespace muster

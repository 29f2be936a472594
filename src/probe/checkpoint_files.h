// A checkpoint on disk: one file, or a folder of them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/pipeline.h"

namespace muster {

struct CheckpointFiles {
  bool is_folder = false;
  std::vector<std::string> files;
  std::string largest;
  FileStamp stamp;                         // Of the largest file.
  FileStamp whole;                         // The sum of the sizes, and the latest time.
  std::map<std::string, FileStamp> parts;  // A folder's files, by their names in it.

  static std::optional<CheckpointFiles> at(const std::string& path);
};

// Whether the checkpoint at `path` is still the version with this stamp, and is not being written.
bool is_intact(const std::string& path, const FileStamp& stamp);

// A digest of the start, middle and end of the checkpoint's largest file.
uint64_t sample_checkpoint(const std::string& path);
// Whether the checkpoint at `path` has the size and the sample of `record`, whatever its time.
bool has_content_of(const std::string& path, const CheckpointRecord& record);

// Copies a checkpoint with its times, since a link would not survive a trainer that writes in
// place. Leaves nothing at `to` if the original changes meanwhile.
void keep_checkpoint(const std::string& from, const FileStamp& stamp, const std::string& to);

}  // namespace muster

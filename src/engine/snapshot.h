// A copy of the campaign's code, from which tasks run while the original is being edited.
//
// All else in the copied folders, such as data, is reached through links to the original, so
// relative paths keep working. A copy is named after its content and never changed.
#pragma once

#include <string>
#include <vector>

#include "store/run_folder.h"

namespace muster {

class Snapshot {
 public:
  // Chooses the files: what `globs` match, or without any what git tracks. Throws UsageError if
  // there are none.
  Snapshot(const std::string& home, const std::vector<std::string>& globs);

  void take(const RunFolder& run);

  // Where `path` is in the copy. A path that lies outside the code, or in the run, is unchanged.
  std::string locate(const std::string& path) const;

 private:
  void link_the_rest() const;

  std::string root_;                // The folder that is mirrored.
  std::vector<std::string> files_;  // Relative to that.
  std::string run_dir_;
  std::string copy_;
};

}  // namespace muster

// The surroundings of a checkpoint's copy, for programs that look or write beside the checkpoint.
#pragma once

#include <string>
#include <vector>

namespace muster {

struct HeldPlace {
  std::string folder;  // Holds the copy, under the names of the folders above the original.
  std::string copy;
  std::string origin;

  // The path of a file that lists the copy's own files, once the copy is complete.
  std::string contents() const { return folder + "/contents"; }

  // Links what is new beside the original to the copy's side, and the other way round. Files of the
  // checkpoint's own stem, such as "ck-1.data" beside "ck-1.index", then outlive their removal too.
  void exchange_changes() const;

  // Moves what tasks have written to the original's side, or into `spare_folder` where a file's
  // place has gone or has been taken. Gives the paths of the files in `spare_folder`.
  std::vector<std::string> deliver(const std::string& spare_folder) const;
};

}  // namespace muster

// What the text of scripts tells of the files that they reach and write.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

class ScriptClues {
 public:
  void read(std::string_view script);

  // Both go by a file's name alone. The first needs it on a line that writes, the second only in a
  // script that writes text.
  bool writes(const std::string& path) const;
  bool may_write(const std::string& path) const;

 private:
  std::set<std::string, std::less<>> written_;
  std::set<std::string, std::less<>> near_writing_;
};

// The paths under `root` that it spells from "/", "~" or "$HOME".
std::vector<std::string> absolute_paths_in(std::string_view script, const std::string& root);

// The relative folders that it adds to Python's import path.
std::vector<std::string> import_folders_in(std::string_view script);

// Whether it copies, removes or searches whole folders, and would take a link for one.
bool handles_whole_folders(std::string_view script);

// Whether it starts processes that no mount namespace of its own would reach, or needs setuid.
bool leaves_its_namespace(std::string_view script);

}  // namespace muster

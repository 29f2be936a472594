#include "probe/code_watch.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr size_t kMostEntries = 5000;
constexpr size_t kMostEntriesPerFolder = 500;
constexpr int64_t kLargestCodeFile = 1 << 20;

bool looks_like_code(const std::string& path) {
  static const std::set<std::string, std::less<>> extensions = {
      "py", "pyx", "sh", "bash", "r",  "jl", "lua", "m",    "pl",  "c",    "cc",  "cpp", "cu",
      "h",  "hpp", "rs", "go",   "js", "ts", "f90", "yaml", "yml", "toml", "gin", "cfg", "ini"};
  const std::string_view name = os::name_of(path);
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return os::read_file(path, 2) == "#!";
  return extensions.contains(to_lower(name.substr(dot + 1)));
}

bool holds_no_code(const std::string& folder) {
  return os::name_of(folder) == "node_modules" || os::is_symlink(folder) ||
         std::ranges::any_of(
             std::initializer_list<const char*>{".muster", "pyvenv.cfg", "conda-meta"},
             [&](const char* sign) { return os::exists(os::join_path(folder, sign)); });
}

// Breadth first, so that what is near the top is found even beside a dataset.
std::vector<std::string> code_files(const std::string& root) {
  std::vector<std::string> files;
  std::deque<std::string> folders = {""};
  for (size_t seen = 0; !folders.empty() && seen < kMostEntries; folders.pop_front()) {
    const std::string& folder = folders.front();
    const size_t limit = folder.empty() ? kMostEntries : kMostEntriesPerFolder;
    for (const std::string& name : os::list_folder(os::join_path(root, folder), limit)) {
      ++seen;
      const std::string file = os::join_path(folder, name);
      const std::string path = os::join_path(root, file);
      const auto status = name.starts_with('.') ? std::nullopt : os::status_of(path);
      if (!status) continue;
      if (status->is_folder && !holds_no_code(path)) folders.push_back(file);
      if (status->is_regular && status->size <= kLargestCodeFile && looks_like_code(path)) {
        files.push_back(file);
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

CodeWatch::CodeWatch(std::string folder, const std::vector<std::string>& ignored_paths)
    : folder_(std::move(folder)) {
  const std::set<std::string> ignored(ignored_paths.begin(), ignored_paths.end());
  for (std::string& file : code_files(folder_)) {
    const std::string path = os::join_path(folder_, file);
    if (ignored.contains(path)) continue;
    files_.push_back({std::move(file), digests_.current(path).value_or(0)});
  }
}

std::vector<std::string> CodeWatch::listing() const {
  std::vector<std::string> lines;
  lines.reserve(files_.size());
  for (const File& file : files_) lines.push_back(fmt::format("{:x} {}", file.digest, file.path));
  return lines;
}

std::vector<std::string> CodeWatch::changed_since(const std::vector<std::string>& listing) const {
  std::map<std::string, std::string> earlier;
  for (const std::string& line : listing) {
    earlier[line.substr(line.find(' ') + 1)] = line.substr(0, line.find(' '));
  }
  std::vector<std::string> changed;
  for (const File& file : files_) {
    const auto found = earlier.find(file.path);
    if (found != earlier.end() && found->second != fmt::format("{:x}", file.digest)) {
      changed.push_back(file.path);
    }
  }
  return changed;
}

std::vector<std::string> CodeWatch::newly_changed() {
  std::vector<std::string> changed;
  for (File& file : files_) {
    if (file.is_reported || digests_.current(os::join_path(folder_, file.path)) == file.digest) {
      continue;
    }
    file.is_reported = true;
    changed.push_back(file.path);
  }
  return changed;
}

}  // namespace muster

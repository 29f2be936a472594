#include "os/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::os {
namespace {

void match(const std::string& base, const std::string& path,
           std::span<const std::string_view> parts, std::vector<std::string>& found) {
  const std::string on_disk = join_path(base, path);
  if (parts.empty()) {
    if (!path.empty() && exists(on_disk)) found.push_back(path);
    return;
  }
  const std::string part(parts.front());
  const auto rest = parts.subspan(1);
  if (part.empty()) {
    if (is_folder(on_disk)) match(base, path, rest, found);
  } else if (!has_wildcards(part)) {
    match(base, join_path(path, part), rest, found);
  } else if (part == "**") {
    match(base, path, rest, found);
    for (const std::string& name : list_folder(on_disk)) {
      if (name.starts_with('.')) continue;
      // A link to a folder may lead in a circle.
      if (!is_symlink(join_path(on_disk, name))) {
        match(base, join_path(path, name), parts, found);
      } else if (rest.empty()) {
        match(base, join_path(path, name), rest, found);
      }
    }
  } else {
    for (const std::string& name : list_folder(on_disk)) {
      if (name == part || ::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) {
        match(base, join_path(path, name), rest, found);
      }
    }
  }
}

void collect_files(const std::string& root, const std::string& folder,
                   std::vector<std::string>& files) {
  for (const std::string& name : list_folder(join_path(root, folder))) {
    const std::string path = join_path(folder, name);
    const std::string on_disk = join_path(root, path);
    if (!is_folder(on_disk)) {
      files.push_back(path);
    } else if (!is_symlink(on_disk)) {
      collect_files(root, path, files);
    }
  }
}

}  // namespace

bool has_wildcards(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

std::vector<std::string> glob(const std::string& base, std::string_view pattern) {
  std::vector<std::string> found;
  match(base, pattern.starts_with('/') ? "/" : "", split(pattern, '/'), found);
  std::ranges::sort(found, natural_less);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<std::string> files_under(const std::string& folder) {
  std::vector<std::string> files;
  collect_files(folder, "", files);
  std::ranges::sort(files);
  return files;
}

}  // namespace muster::os

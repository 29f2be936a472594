#include "os/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <climits>
#include <span>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"

namespace muster::os {
namespace {

bool is_run(const std::string& path) { return exists(path + "/.muster/format"); }

bool holds_only_runs(const std::string& path) {
  const std::vector<std::string> names = list_folder(path, 8);
  return !names.empty() &&
         std::ranges::all_of(names, [&](auto& name) { return is_run(join_path(path, name)); });
}

struct Search {
  std::vector<std::string> found;
  std::vector<std::string>* looked_in = nullptr;
  bool avoids_runs = false;

  bool avoids(const std::string& path) const {
    return avoids_runs && is_folder(path) && (is_run(path) || holds_only_runs(path));
  }
};

void match(const std::string& base, const std::string& path,
           std::span<const std::string_view> parts, Search& search) {
  const std::string on_disk = join_path(base, path);
  if (parts.empty()) {
    if (!path.empty() && exists(on_disk)) search.found.push_back(path);
    return;
  }
  // Where a plain name exists and more parts follow, only changes below that name matter.
  const bool leads_on = parts.size() > 1 && !has_wildcards(parts.front());
  if (search.looked_in != nullptr && !(leads_on && exists(join_path(on_disk, parts.front())))) {
    search.looked_in->push_back(on_disk);
  }
  const std::string part(parts.front());
  const auto rest = parts.subspan(1);
  if (part.empty()) {
    if (is_folder(on_disk)) match(base, path, rest, search);
  } else if (!has_wildcards(part)) {
    match(base, join_path(path, part), rest, search);
  } else if (part == "**") {
    match(base, path, rest, search);
    if (!rest.empty() && rest.front() == "**") return;  // The next "**" covers every depth.
    for (const std::string& name : list_folder(on_disk)) {
      if (name.starts_with('.') || search.avoids(join_path(on_disk, name))) continue;
      // A link to a folder may lead in a circle.
      if (!is_symlink(join_path(on_disk, name))) {
        match(base, join_path(path, name), parts, search);
      } else if (rest.empty()) {
        match(base, join_path(path, name), rest, search);
      }
    }
  } else {
    for (const std::string& name : list_folder(on_disk)) {
      if (name == part || (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0 &&
                           !search.avoids(join_path(on_disk, name)))) {
        match(base, join_path(path, name), rest, search);
      }
    }
  }
}

std::vector<std::string> find_matches(const std::string& base, std::string_view pattern,
                                      Search search) {
  if (pattern.size() >= PATH_MAX) return {};  // No path is so long, and match() would go too deep.
  match(base, pattern.starts_with('/') ? "/" : "", split(pattern, '/'), search);
  std::vector<std::string> found = std::move(search.found);
  std::ranges::sort(found, natural_less);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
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

bool glob_matches(std::string_view pattern, const std::string& path) {
  const std::string plain = replace_all(normal_path(pattern), "**/", "*");
  const bool crosses_folders = pattern.find("**") != std::string_view::npos;
  return ::fnmatch(plain.c_str(), normal_path(path).c_str(), crosses_folders ? 0 : FNM_PATHNAME) ==
         0;
}

std::vector<std::string> glob(const std::string& base, std::string_view pattern,
                              std::vector<std::string>* looked_in) {
  return find_matches(base, pattern, {.looked_in = looked_in});
}

std::vector<std::string> glob_outside_runs(const std::string& base, std::string_view pattern) {
  return find_matches(base, pattern, {.avoids_runs = true});
}

std::vector<std::string> files_under(const std::string& folder) {
  std::vector<std::string> files;
  collect_files(folder, "", files);
  std::ranges::sort(files);
  return files;
}

}  // namespace muster::os

#include "probe/code/scan.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"

namespace muster {
namespace {

using Names = std::set<std::string_view>;

constexpr size_t kMostEntries = 5000;
constexpr size_t kMostEntriesPerFolder = 500;

bool holds_no_code(const std::string& folder) {
  static const Names names = {"node_modules", "site-packages", "__pycache__", "lightning_logs",
                              "mlruns",       "multirun",      "wandb",       "CMakeFiles"};
  return names.contains(os::name_of(folder)) || os::is_symlink(folder) ||
         std::ranges::any_of(Names{".muster", "pyvenv.cfg", "conda-meta"},
                             [&](auto sign) { return os::exists(os::join_path(folder, sign)); });
}

}  // namespace

FileSort sort_of(const std::string& path) {
  static const Names sources = {"py", "pyx", "sh", "bash", "r",   "jl",  "lua", "m",
                                "pl", "c",   "cc", "cpp",  "cu",  "cuh", "h",   "hpp",
                                "rs", "go",  "js", "ts",   "f90", "mk"};
  static const Names settings = {"yaml", "yml", "toml", "gin", "cfg", "ini", "jsonnet"};
  const std::string_view name = os::name_of(path);
  const size_t dot = name.rfind('.');
  if (name == "Makefile" || name == "Snakefile" || name == "CMakeLists.txt")
    return FileSort::kSource;
  if (dot == kNowhere) return os::read_file(path, 2) == "#!" ? FileSort::kSource : FileSort::kOther;
  const std::string extension = to_lower(name.substr(dot + 1));
  if (sources.contains(extension)) return FileSort::kSource;
  // Most JSON files are data or results.
  const bool is_json_setting =
      extension == "json" && os::name_of(os::parent_of(path)).starts_with("conf");
  return settings.contains(extension) || is_json_setting ? FileSort::kSettings : FileSort::kOther;
}

// Breadth first, so that what is near the top is found even beside a dataset.
std::vector<std::string> scan_for_code(const std::string& folder) {
  std::vector<std::string> files;
  std::deque<std::string> folders = {folder};
  for (size_t seen = 0; !folders.empty() && seen < kMostEntries; folders.pop_front()) {
    const size_t limit = seen == 0 ? kMostEntries : kMostEntriesPerFolder;
    for (const std::string& name : os::list_folder(folders.front(), limit)) {
      ++seen;
      std::string path = os::join_path(folders.front(), name);
      const auto status = name.starts_with('.') ? std::nullopt : os::status_of(path);
      if (!status) continue;
      if (status->is_regular && sort_of(path) != FileSort::kOther) {
        files.push_back(std::move(path));
      } else if (status->is_folder && !holds_no_code(path)) {
        folders.push_back(std::move(path));
      }
    }
  }
  return files;
}

bool lies_in_a_run(const std::string& path, const std::string& root) {
  for (std::string folder = os::parent_of(path); folder.size() > root.size();
       folder = os::parent_of(folder)) {
    if (os::exists(folder + "/.muster")) return true;
  }
  return false;
}

bool is_system_path(const std::string& path) {
  // Containers keep projects in /usr/src.
  static const Names tops = {"/bin",  "/dev",  "/etc", "/lib", "/lib64",
                             "/proc", "/sbin", "/sys", "/usr"};
  return !path.starts_with("/usr/src/") && !path.starts_with("/dev/shm/") &&
         tops.contains(std::string_view(path).substr(0, path.find('/', 1)));
}

}  // namespace muster

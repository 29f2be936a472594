#include "formats/htcondor/run_filter.h"

#include <algorithm>
#include <unordered_map>

#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

constexpr int kDeepestRun = 4;
constexpr size_t kFirstNames = 8;  // Enough to tell most folders from one of runs.

bool is_run_folder(const std::string& path) { return os::exists(path + "/.muster/format"); }

bool is_only_runs(const std::string& path, int depth = 0) {
  if (is_run_folder(path)) return true;
  if (depth == kDeepestRun) return false;
  const auto visible = [&](size_t limit) {
    std::vector<std::string> names = os::list_folder(path, limit);
    std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
    return names;
  };
  const auto is_runs = [&](const std::string& name) {
    return is_only_runs(os::join_path(path, name), depth + 1);
  };
  const std::vector<std::string> first = visible(kFirstNames);
  if (!std::ranges::all_of(first, is_runs)) return false;
  const std::vector<std::string> all = visible(SIZE_MAX);
  return !all.empty() && std::ranges::all_of(all, [&](const std::string& name) {
    return std::ranges::count(first, name) > 0 || is_runs(name);
  });
}

// Paths are normal.
class RunFinder {
 public:
  bool belongs_to_runs(const std::string& path, bool is_folder) {
    return is_within_run(os::parent_of(path)) || (is_folder && is_only_runs(path));
  }

 private:
  bool is_within_run(const std::string& folder) {
    if (const auto known = within_.find(folder); known != within_.end()) return known->second;
    const std::string parent = os::parent_of(folder);
    const bool is_within =
        is_run_folder(folder) || (parent.size() < folder.size() && is_within_run(parent));
    return within_[folder] = is_within;
  }

  std::unordered_map<std::string, bool> within_;
};

}  // namespace

void drop_runs(std::vector<std::string>& matches, std::string_view pattern,
               const Submission& submission) {
  const auto absolute = [&](std::string_view path) {
    return os::normal_path(os::join_path(submission.folder, path));
  };
  const std::string_view named = pattern.substr(0, pattern.find_first_of("*?["));
  if (named.size() == pattern.size()) return;
  RunFinder finder;
  const bool means_runs =
      finder.belongs_to_runs(absolute(named.substr(0, named.rfind('/') + 1)), true);
  std::erase_if(matches, [&](const std::string& match) {
    const std::string path = absolute(match);
    return means_runs ? os::path_inside(path, submission.run_dir).has_value()
                      : finder.belongs_to_runs(path, match.ends_with('/'));
  });
}

}  // namespace muster::htcondor

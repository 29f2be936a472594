#include "engine/snapshot.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/errors.h"
#include "base/strings.h"
#include "os/glob.h"
#include "os/path.h"
#include "os/process.h"
#include "probe/file_digests.h"

namespace muster {
namespace {

std::vector<std::string> tracked_files(const std::string& home) {
  const auto top = os::output_of({"git", "-C", home, "rev-parse", "--show-toplevel"});
  const std::string root = top ? os::real_path(top->substr(0, top->rfind('\n'))) : "";
  const auto listing =
      top ? os::output_of({"git", "-C", root, "ls-files", "-z", "--recurse-submodules"}) : top;
  if (!listing || listing->empty()) {
    throw UsageError(
        fmt::format("'snapshot: true' copies what git tracks, and in {} that is nothing", home),
        "add the code to a git repository, or list it, as in: snapshot: ['**/*.py']");
  }
  std::vector<std::string> paths;
  for (const std::string_view file : split(*listing, '\0')) {
    if (!file.empty()) paths.push_back(os::join_path(root, file));
  }
  return paths;
}

std::vector<std::string> matched_files(const std::string& home, const std::string& pattern) {
  std::vector<std::string> paths;
  for (const std::string& match : os::glob(home, pattern)) {
    const std::string path = os::normal_path(os::join_path(home, match));
    if (!os::is_folder(path)) paths.push_back(path);
    for (const std::string& file : os::files_under(path))
      paths.push_back(os::join_path(path, file));
  }
  if (paths.empty()) {
    throw UsageError(fmt::format("'{}' matches no file", pattern),
                     fmt::format("a relative pattern starts from the campaign's folder, {}", home));
  }
  return paths;
}

bool lies_in_a_run(const std::string& path, const std::string& root) {
  for (std::string folder = os::parent_of(path); folder.size() > root.size();
       folder = os::parent_of(folder)) {
    if (os::exists(folder + "/.muster")) return true;
  }
  return false;
}

bool is_worth_copying(const std::string& path, const std::string& root) {
  const auto status = os::status_of(path);
  return status && status->is_regular && status->size <= kLargestFileRead &&
         path.find("/__pycache__/") == std::string::npos && !lies_in_a_run(path, root);
}

}  // namespace

Snapshot::Snapshot(const std::string& home, const std::vector<std::string>& globs) : root_(home) {
  std::vector<std::string> paths = globs.empty() ? tracked_files(home) : std::vector<std::string>();
  for (const std::string& pattern : globs) {
    std::ranges::move(matched_files(home, pattern), std::back_inserter(paths));
  }
  for (const std::string& path : paths) {
    while (!os::path_inside(path, root_)) root_ = os::parent_of(root_);
  }
  for (const std::string& path : std::set(paths.begin(), paths.end())) {
    if (is_worth_copying(path, root_)) files_.push_back(os::relative_path(path, root_));
  }
}

void Snapshot::take(const RunFolder& run) {
  FileDigests digests;
  Digester content;
  for (const std::string& file : files_) {
    content.add(file).add(digests.current(os::join_path(root_, file)).value_or(0));
  }
  run_dir_ = run.path();
  copy_ = fmt::format("{}/{:016x}", run.code(), content.value());

  if (!os::exists(copy_)) {
    const std::string draft = copy_ + ".tmp";
    std::error_code ignored;
    std::filesystem::remove_all(draft, ignored);
    os::make_folders(draft);
    for (const std::string& file : files_) {
      os::copy_file(os::join_path(root_, file), os::join_path(draft, file));
    }
    os::rename_path(draft, copy_);
  }
  link_the_rest();
}

void Snapshot::link_the_rest() const {
  std::set<std::string> folders = {"."};
  for (const std::string& file : files_) {
    for (std::string folder = os::parent_of(file); folders.insert(folder).second;) {
      folder = os::parent_of(folder);
    }
  }
  for (const std::string& folder : folders) {
    const std::string original = os::normal_path(os::join_path(root_, folder));
    for (const std::string& name : os::list_folder(original)) {
      if (name == "__pycache__") continue;  // It would hold the compiled form of the edited code.
      const std::string link = fmt::format("{}/{}/{}", copy_, folder, name);
      if (::symlink(os::join_path(original, name).c_str(), link.c_str()) != 0 && errno != EEXIST) {
        os::throw_errno("create the link", link);
      }
    }
  }
}

std::string Snapshot::locate(const std::string& path) const {
  const auto inside = os::path_inside(path, root_);
  const bool is_in_run = os::path_inside(path, run_dir_) && !os::path_inside(root_, run_dir_);
  if (!inside || is_in_run) return path;
  const std::string located = os::join_path(copy_, *inside);
  return os::exists(located) ? located : path;
}

}  // namespace muster

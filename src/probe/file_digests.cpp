#include "probe/file_digests.h"

#include <algorithm>

#include "base/digest.h"
#include "os/events.h"
#include "os/glob.h"
#include "os/path.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostFilesRead = 1000;  // The most whose content is read in one folder.

uint64_t digest_file(const std::string& path, const os::FileStatus& status, bool may_read) {
  if (!status.is_regular) return 0;
  if (may_read && status.size <= kLargestFileRead) {
    if (const auto bytes = os::read_unnoticed(path)) return digest(*bytes);
  }
  return Digester().add(status.size).add(status.modified_ns / 1'000'000'000).value();
}

}  // namespace

uint64_t FileDigests::digest_folder(const std::string& folder) const {
  std::vector<std::string> files = os::files_under(folder);
  // Running the code that is in a folder does not change that folder, and nor do the runs in it.
  std::vector<std::string> runs;
  for (const std::string& file : files) {
    if (file.ends_with("/.muster/format")) runs.push_back(os::parent_of(os::parent_of(file)));
  }
  std::erase_if(files, [&](const std::string& file) {
    const auto holds_it = [&](const std::string& run) {
      return os::path_inside(file, run).has_value();
    };
    return std::ranges::any_of(runs, holds_it) || file.find("__pycache__/") != std::string::npos ||
           file.starts_with(".git/");
  });
  Digester digester;
  for (const std::string& file : files) {
    const std::string path = os::join_path(folder, file);
    const auto status = os::status_of(path).value_or(os::FileStatus());
    const bool may_read = files.size() <= kMostFilesRead;
    const auto pin =
        may_read && !pinned_.empty() ? pinned_.find(os::normal_path(path)) : pinned_.end();
    digester.add(file).add(pin != pinned_.end() ? pin->second
                                                : digest_file(path, status, may_read));
  }
  return digester.value();
}

std::optional<uint64_t> FileDigests::remembered(const std::string& path) {
  const auto found = entries_.find(path);
  return found != entries_.end() ? found->second.digest : current(path);
}

std::optional<uint64_t> FileDigests::current(const std::string& path) {
  if (const auto pin = pinned_.empty() ? pinned_.end() : pinned_.find(os::normal_path(path));
      pin != pinned_.end()) {
    return pin->second;
  }
  Entry& entry = entries_[path];
  const auto status = os::status_of(path);
  const Instant began = os::now();
  if (!status) {
    entry.digest.reset();
  } else if (!status->is_folder) {
    // File times are coarse: a file that is this young may change again and keep its time.
    const bool is_young = os::wall_clock() - file_time(status->modified_ns) < 2s;
    if (status != entry.status || is_young) entry.digest = digest_file(path, *status, true);
  } else if (status != entry.status || began >= entry.trusted_until) {
    entry.digest = digest_folder(path);
    const Duration cost = os::now() - began;
    entry.trusted_until = cost > 20ms ? began + 20 * cost : began;
  }
  entry.status = status;
  return entry.digest;
}

}  // namespace muster

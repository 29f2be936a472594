#include "probe/code/edit_watch.h"

#include <set>

#include "os/filesystem.h"
#include "os/path.h"

namespace muster {
namespace {

// Closing a watch takes as long as this many looks at a file do.
constexpr size_t kLooksWorthAWatch = 10'000;

}  // namespace

EditWatch::EditWatch(CodeCopy copy) : copy_(std::move(copy)) {
  for (const auto& [path, file] : copy_.files) digests_.know(path, file.status, file.digest);
}

const Edits& EditWatch::edits() {
  if (folders_ && !folders_->drain()) return edits_;
  files_looked_at_ += copy_.files.size();
  if (files_looked_at_ > kLooksWorthAWatch && !std::exchange(has_tried_to_watch_, true))
    watch_folders();

  edits_.clear();
  for (const auto& [path, file] : copy_.files) {
    if (!file.is_code) continue;
    const auto digest = digests_.current(path);
    if (digest != file.digest) edits_[path] = digest;
    if (!digest) folders_.reset();  // The file's folder may be made anew, and so go unwatched.
  }
  return edits_;
}

Listing EditWatch::listing_with(const Edits& edits) const {
  Listing listing = copy_.listing();
  for (const auto& [path, digest] : edits) {
    const std::string name = os::relative_path(path, copy_.home);
    listing.erase(name);
    if (digest) listing[name] = *digest;
  }
  return listing;
}

void EditWatch::watch_folders() {
  std::set<std::string> folders;
  for (const auto& [path, file] : copy_.files) {
    folders.insert(os::parent_of(path));
    if (os::is_symlink(path)) folders.insert(os::parent_of(os::real_path(path)));
  }
  folders_.emplace();
  for (const std::string& folder : folders) {
    if (os::is_on_network(folder) || !folders_->add_for_any_change(folder)) return folders_.reset();
  }
}

}  // namespace muster

#include "probe/held_place.h"

#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"

namespace muster {
namespace {

bool are_one_file(const std::string& a, const std::string& b) {
  const auto status = os::status_of(a);
  return status && status == os::status_of(b);
}

// The path of a second link to a companion file, which tells it from one that a task has written.
std::string companion_mark_in(const std::string& folder, std::string_view name) {
  return folder + "/companion-" + std::string(name);
}

}  // namespace

void HeldPlace::exchange_changes() const {
  const std::string stem = std::string(os::stem_of(origin)) + ".";
  os::make_folders(os::parent_of(copy));
  std::string real = os::parent_of(origin);
  for (std::string own = os::parent_of(copy); own.size() > folder.size();
       own = os::parent_of(own), real = os::parent_of(real)) {
    for (const std::string& name : os::list_folder(real)) {
      const std::string from = os::join_path(real, name);
      const std::string link = os::join_path(own, name);
      if (link == copy || link == copy + ".tmp") continue;
      const bool is_companion = own == os::parent_of(copy) && name.starts_with(stem);
      if (is_companion && ::link(from.c_str(), link.c_str()) == 0) {
        std::ignore = ::link(link.c_str(), companion_mark_in(folder, name).c_str());
      } else {
        std::ignore = ::symlink(from.c_str(), link.c_str());
      }
    }
    // Links new files back, so that tasks which add to one file share it. Drafts are left out.
    for (const std::string& name : os::list_folder(own)) {
      const std::string file = os::join_path(own, name);
      if (file.starts_with(copy) || name.starts_with(stem) || name.find("tmp") != kNowhere ||
          os::is_symlink(file)) {
        continue;
      }
      std::ignore = ::link(file.c_str(), os::join_path(real, name).c_str());
    }
  }
}

std::vector<std::string> HeldPlace::deliver(const std::string& spare_folder) const {
  const std::string listing = os::read_file(contents()).value_or("");
  const std::vector<std::string_view> own_files = split(listing, '\n');
  const int64_t copied_ns = os::modified_ns(contents());
  std::string real_top = origin;
  std::string own_top = copy;
  while (os::parent_of(own_top) != folder) {
    own_top = os::parent_of(own_top);
    real_top = os::parent_of(real_top);
  }
  std::vector<std::string> orphans;
  for (const std::string& name : os::files_under(own_top)) {
    const std::string path = os::join_path(own_top, name);
    const std::string real = os::join_path(real_top, name);
    if (path == copy || os::link_target(path) == real || are_one_file(path, real) ||
        are_one_file(path, companion_mark_in(folder, os::name_of(path)))) {
      continue;
    }
    const auto inside = os::path_inside(path, copy);
    const bool is_own = inside && std::ranges::count(own_files, *inside) > 0;
    if (is_own && os::modified_ns(path) <= copied_ns) continue;

    // A folder of the checkpoint's own name would be taken for a new one.
    const auto there = os::status_of(real);
    const bool has_place =
        (!inside || os::exists(origin)) && (!there || there->modified_ns <= copied_ns);
    std::string place = has_place ? real : os::join_path(spare_folder, os::name_of(path));
    while (!has_place && os::exists(place)) place += '+';
    if (!has_place) orphans.push_back(place);
    os::make_folders(os::parent_of(place));
    if (!is_own) {
      os::move_path(path, place);
    } else if (os::copy_file(path, place)) {
      os::set_modified(path, copied_ns);
    }
  }
  return orphans;
}

}  // namespace muster

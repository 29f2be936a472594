#include "worker/supervisor/workspace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/strings.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"
#include "text/shell.h"

namespace muster {
namespace {

constexpr std::string_view kWorkspacePrefix = "task-";
// This folder is not linked, since it would hold the compiled form of the edited code.
constexpr std::string_view kCompiledCode = "__pycache__";

// The file that lists the copies' digests, by absolute path. Its time is that of the workspace.
std::string listing_in(const std::string& folder) { return folder + "/copied"; }
std::string top_in(const std::string& folder) { return folder + "/top"; }

void place_copy(const std::string& path, const CodeFile& file, const std::string& content) {
  os::write_file(path, content);
  ::chmod(path.c_str(), file.status.is_executable ? 0755 : 0644);
  os::set_modified(path, file.status.modified_ns);  // For make and the like.
}

class Delivery {
 public:
  Delivery(const std::string& folder, const std::string& listing)
      : top_(top_in(folder)),
        name_(os::name_of(folder)),
        copied_(decode_listing(listing)),
        laid_out_ns_(os::modified_ns(listing_in(folder))) {}

  void deliver_content(const std::string& folder) {
    for (const std::string& name : os::list_whole_folder(top_ + folder)) {
      if (name != kCompiledCode) deliver(os::join_path(folder, name));
    }
  }

  std::vector<std::string> take_notes() { return std::move(notes_); }

 private:
  void deliver(const std::string& real) {
    const std::string own = top_ + real;
    const auto target = os::link_target(own);
    if (target == real) return;
    const auto copied = copied_.find(real);
    if (copied != copied_.end() && digest_at(own) == copied->second) return;

    if (os::link_target(real) == own) os::remove_file(real);
    const auto there = os::status_of(real);
    const bool is_folder = !target && os::is_folder(own);
    if (is_folder && (there ? there->is_folder : holds_copies(real))) return deliver_content(real);

    const bool is_contested =
        there && (is_folder || there->is_folder ||
                  (copied != copied_.end() ? digest_at(real) != copied->second
                                           : there->modified_ns >= laid_out_ns_));
    std::string place = real;
    if (is_contested) {
      for (place += "." + name_; os::exists(place);) place += '+';
      notes_.push_back(fmt::format("{} has changed meanwhile, so this task's is {}", real, place));
    }
    os::make_folders(os::parent_of(place));
    os::move_path(own, place);
  }

  bool holds_copies(const std::string& folder) const {
    const auto next = copied_.lower_bound(folder + "/");
    return next != copied_.end() && next->first.starts_with(folder + "/");
  }

  static uint64_t digest_at(const std::string& path) {
    return digest(os::read_unnoticed(path).value_or(""));
  }

  std::string top_;
  std::string name_;
  Listing copied_;
  int64_t laid_out_ns_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string Workspace::folder_for(const Order& order) {
  return fmt::format("{}/{}{}", os::parent_of(order.code.copy), kWorkspacePrefix, order.task);
}

Workspace::Workspace(const CodeCopy& copy, const Order& order)
    : top_(top_in(folder_for(order))), roots_(copy.roots) {
  const os::Fd saved = os::open_file(order.code.copy, O_RDONLY);
  Listing listing;
  for (const auto& [path, file] : copy.files) {
    if (!file.is_held_for(order.code)) continue;
    mirror(os::parent_of(path));
    place_copy(top_ + path, file, CodeCopy::content_of(saved.get(), file));
    folders_[os::parent_of(path)].known.emplace(os::name_of(path));
    copied_.insert(path);
    listing[path] = file.digest;
  }
  // From a folder without code, ".." must still lead to the copies.
  const std::string& cwd = order.command.cwd;
  const bool is_near_code = std::ranges::any_of(
      roots_, [&](const std::string& root) { return os::path_inside(cwd, root).has_value(); });
  if (is_near_code && os::is_folder(cwd) && !os::path_inside(cwd, order.code.run_dir()))
    mirror(cwd);
  exchange_changes();
  os::make_folders(top_);
  os::replace_file(listing_in(folder_for(order)), encode(listing));
}

void Workspace::mirror(std::string folder) {
  if (folders_.contains(folder)) return;
  os::make_folders(top_ + folder);
  for (folders_[folder]; folder != "/"; folder = os::parent_of(folder))
    folders_[os::parent_of(folder)].known.emplace(os::name_of(folder));
}

void Workspace::exchange_changes() {
  for (auto& [path, folder] : folders_) {
    const auto link_new = [&, &known = folder.known](const std::string& from,
                                                     const std::string& to) {
      std::vector<std::string> linked;
      for (std::string& name : os::list_folder(to)) {
        if (name == kCompiledCode || !known.insert(name).second) continue;
        if (::symlink(os::join_path(to, name).c_str(), os::join_path(from, name).c_str()) == 0)
          linked.push_back(std::move(name));
      }
      return linked;
    };
    const std::string own = os::normal_path(top_ + path);
    for (std::string& name : link_new(path, own)) folder.offered.insert(std::move(name));
    link_new(own, path);
    // What the task has removed again, such as a temporary file, must leave no link behind.
    std::erase_if(folder.offered,
                  [&, &real = path, &known = folder.known](const std::string& name) {
                    const std::string link = os::join_path(real, name);
                    if (os::exists(link) || os::link_target(link) != os::join_path(own, name))
                      return false;
                    os::remove_file(link);
                    return known.erase(name) > 0;
                  });
  }
}

void Workspace::redirect(Command& command) const {
  if (!command.container.image.empty() && folders_.contains(command.cwd))
    command.container.mounts.push_back(command.cwd);  // The workspace's links lead there.
  if (folders_.contains(command.cwd)) command.cwd = os::normal_path(top_ + command.cwd);
  for (std::string& argument : command.argv) argument = redirected(argument);
  for (const char* name : {"PYTHONPATH", "PATH"}) {
    const auto inherited = os::variable(name);
    const bool is_set = std::ranges::count(command.env, name, &Variables::value_type::first) > 0;
    if (inherited && !is_set && command.container.image.empty())
      command.env.emplace_back(name, *inherited);
  }
  for (auto& [name, value] : command.env) value = redirected(value);
}

std::string Workspace::redirected(const std::string& text) const {
  const auto continues_path = [](char c) { return is_word_character(c) || is_one_of(c, "/.-+@"); };
  std::set<size_t> starts;
  for (const std::string& root : roots_) {
    for (size_t at = text.find(root); at != kNowhere; at = text.find(root, at + 1)) {
      if (at > 0 && continues_path(text[at - 1])) continue;
      size_t end = at + root.size();
      while (end < text.size() && (continues_path(text[end]) || (text[end] & 0x80) != 0)) ++end;
      const std::string path = os::normal_path(text.substr(at, end - at));
      // The text may be a script, in which only the path that is there has been quoted.
      const std::string added(os::path_inside(top_, root).value_or(top_));
      if ((copied_.contains(path) || folders_.contains(path)) && shell_quote(added) == added)
        starts.insert(at);
    }
  }
  std::string result = text;
  for (auto at = starts.rbegin(); at != starts.rend(); ++at) result.insert(*at, top_);
  return result;
}

os::Overlay lay_out_overlay(const CodeCopy& copy, const Order& order,
                            const std::vector<std::string>& paths) {
  const std::string folder = Workspace::folder_for(order);
  const os::Fd saved = os::open_file(order.code.copy, O_RDONLY);
  os::Overlay overlay;
  Listing listing;
  for (const std::string& path : paths) {
    const CodeFile& file = copy.files.at(path);
    os::make_folders(os::parent_of(top_in(folder) + path));
    place_copy(top_in(folder) + path, file, CodeCopy::content_of(saved.get(), file));
    overlay.add(top_in(folder) + path, path);
    listing[path] = file.digest;
  }
  os::replace_file(listing_in(folder), encode(listing));
  return overlay;
}

std::vector<std::string> deliver_workspace(const std::string& folder) {
  std::vector<std::string> notes;
  // A workspace without its listing was never run in.
  if (const auto listing = os::read_file(listing_in(folder))) {
    Delivery delivery(folder, *listing);
    delivery.deliver_content("/");
    notes = delivery.take_notes();
    os::remove_file(listing_in(folder));
  }
  os::remove_tree(folder);
  return notes;
}

void clear_away_copies(const std::string& copies_folder) {
  if (os::is_symlink(copies_folder)) return;
  for (const std::string& name : os::list_folder(copies_folder)) {
    const std::string path = os::join_path(copies_folder, name);
    if (name.starts_with(kWorkspacePrefix) && !os::is_symlink(path)) deliver_workspace(path);
    os::remove_file(path);
  }
  ::rmdir(copies_folder.c_str());
}

}  // namespace muster

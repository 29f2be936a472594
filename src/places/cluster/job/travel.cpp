#include "places/cluster/job/travel.h"

#include <algorithm>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"

namespace muster {
namespace {

bool continues_name(char c) { return is_word_character(c) || c == '-' || c == '.'; }

// The length of the path among `paths` that stands at this place, as a whole or as a folder.
size_t path_at(std::string_view text, size_t at, const std::vector<std::string>& paths) {
  if (text[at] != '/' || (at > 0 && (continues_name(text[at - 1]) || text[at - 1] == '/')))
    return 0;
  for (const std::string& path : paths) {
    const size_t end = at + path.size();
    if (text.substr(at).starts_with(path) && (end == text.size() || !continues_name(text[end])))
      return path.size();
  }
  return 0;
}

}  // namespace

void move_into(const std::string& sandbox, const Manifest& manifest, Order& order) {
  const std::string root = manifest.travels_from.value_or("/");
  Command& command = order.command;
  std::vector<std::string> paths = command.inputs;
  paths.insert(paths.end(), {manifest.run_dir, command.cwd});

  const auto move = [&](std::string& text) {
    std::string moved;
    for (size_t at = 0; at < text.size();) {
      const size_t length = path_at(text, at, paths);
      moved += length == 0 ? text.substr(at, 1)
                           : os::normal_path(os::join_path(
                                 sandbox, os::relative_path(text.substr(at, length), root)));
      at += std::max<size_t>(length, 1);
    }
    text = std::move(moved);
  };
  std::ranges::for_each(command.argv, move);
  std::ranges::for_each(command.starter, move);
  for (auto& [name, value] : command.env) move(value);
  move(command.cwd);
  move(order.dir);
  order.followed.clear();  // Links made here would not come back.
  move(order.code.copy);
  if (std::string& home = order.code.home; !home.empty())
    home = os::normal_path(os::join_path(sandbox, os::relative_path(home, root)));
  os::make_folders(command.cwd);
}

}  // namespace muster

#include "probe/code/python_paths.h"

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"
#include "os/process.h"
#include "probe/code/scan.h"
#include "text/regex.h"

namespace muster {
namespace {

std::set<std::string> environments(const std::string& home, const std::set<std::string>& named) {
  std::set<std::string> prefixes = {os::expand_home("~/.local"), home + "/.venv", home + "/venv"};
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = os::variable(name)) prefixes.insert(*prefix);
  }
  for (const char* name : {"python", "python3"}) {
    const auto python = os::find_program(name, os::search_path(), home);
    if (python) prefixes.insert(os::parent_of(os::parent_of(*python)));
  }
  const std::string conda =
      os::read_file(os::expand_home("~/.conda/environments.txt")).value_or("");
  for (const std::string& path : named) {
    const std::string folder = os::parent_of(path);
    if (os::name_of(folder) == "bin") prefixes.insert(os::parent_of(folder));
    for (const std::string_view prefix : split(conda, '\n')) {
      if (!prefix.empty() && os::name_of(prefix) == os::name_of(path)) prefixes.emplace(prefix);
    }
  }
  return prefixes;
}

// A ".pth" file has a folder on each line. Setuptools' finder has "MAPPING = {'NAME': 'PATH'}".
void add_folders_in(const std::string& file, std::set<std::string>& folders) {
  static const Regex line(R"((?m)^(/.*?)\s*$)");
  static const Regex mapped(R"(': '(/[^']*)')");
  const std::string text = os::read_file(file, 1 << 20).value_or("");
  const Regex& regex = file.ends_with(".pth") ? line : mapped;
  for (size_t from = 0; const auto match = regex.search(text, from);) {
    from = match->end;
    const std::string folder = os::real_path(match->groups[1].value_or(""));
    if (os::is_folder(folder) && !is_system_path(folder) &&
        folder.find("/site-packages") == kNowhere) {
      folders.insert(folder);
    }
  }
}

}  // namespace

std::set<std::string> editable_folders(const std::string& home,
                                       const std::set<std::string>& named) {
  std::set<std::string> folders;
  for (const std::string& prefix : environments(home, named)) {
    for (const char* pattern : {"lib/python*/*-packages", "local/lib/python*/*-packages"}) {
      for (const std::string& match : os::glob(prefix, pattern)) {
        const std::string packages = os::join_path(prefix, match);
        for (const std::string& name : os::list_folder(packages)) {
          if (name.ends_with(".pth") || (name.starts_with("__editable__") && name.ends_with(".py")))
            add_folders_in(os::join_path(packages, name), folders);
        }
      }
    }
  }
  return folders;
}

}  // namespace muster

#include "probe/code/script_clues.h"

#include "base/strings.h"
#include "os/path.h"
#include "text/regex.h"

namespace muster {
namespace {

// The groups of all matches.
std::vector<std::string> finds_of(const Regex& regex, std::string_view text) {
  std::vector<std::string> finds;
  for (size_t from = 0; const auto match = regex.search(text, from);) {
    from = match->end;
    for (size_t group = 1; group < match->groups.size(); ++group) {
      if (const auto find = match->groups[group]) finds.emplace_back(*find);
    }
  }
  return finds;
}

}  // namespace

void ScriptClues::read(std::string_view script) {
  static const Regex written(
      R"((?m)(?:(?<![-=])>|\btee(?: -a)?) *+['"]?+(?:[^\s'"]*/)?([\w-][\w.-]*\.\w+)['"]?(?=\s*(?:$|[;&|)<])))"
      R"(|([\w-][\w.-]*+)['"]\)?(?:, *(?:mode *= *)?['"][wa]|\.write_text|\.open\(['"][wa]))");
  static const Regex writes_text(
      R"(, *(?:mode *= *)?['"][wa]t?['"]|\.write_text\(|(?:dump|Conf\.save|to_yaml)\(|sed -i|> *"?\$)");
  static const Regex settings(R"((?<![\w.-])([\w-][\w.-]*\.(?:ya?ml|toml|json|gin|cfg|ini))\b)");
  for (std::string& name : finds_of(written, script)) written_.insert(std::move(name));
  if (!writes_text.search(script)) return;
  for (std::string& name : finds_of(settings, script)) near_writing_.insert(std::move(name));
}

bool ScriptClues::writes(const std::string& path) const {
  return written_.contains(os::name_of(path));
}

bool ScriptClues::may_write(const std::string& path) const {
  return writes(path) || near_writing_.contains(os::name_of(path));
}

std::vector<std::string> absolute_paths_in(std::string_view script, const std::string& root) {
  std::vector<std::string> spellings = {root};
  if (const auto inside = os::path_inside(root, os::expand_home("~")); inside && !inside->empty())
    spellings.insert(spellings.end(),
                     {os::join_path("~", *inside), os::join_path("$HOME", *inside)});
  std::vector<std::string> paths;
  for (const std::string& spelled : spellings) {
    for (size_t at = 0; (at = script.find(spelled, at)) != kNowhere;) {
      at += spelled.size();
      const size_t end = script.find_first_of(" \t\r\n'\"`;:,()<>|&", at);
      paths.push_back(os::normal_path(root + std::string(script.substr(at, end - at))));
    }
  }
  return paths;
}

std::vector<std::string> import_folders_in(std::string_view script) {
  static const Regex added(R"(sys\.path\.(?:insert|append)\([^\n'"]*['"]([^'"\n]+)['"])");
  return finds_of(added, script);
}

bool handles_whole_folders(std::string_view script) {
  static const Regex tools(
      R"((?<![\w.-])(?:(?:cp|rm|chmod) +-\w*[rRa]|(?:find|tar|rsync|du|gzip|xz|zstd) +[^\s=(]|ln +-\w*s)|rmtree\()");
  return tools.search(script).has_value();
}

bool leaves_its_namespace(std::string_view script) {
  static const Regex tools(
      R"((?<![\w.-])(?:sudo|ssh|scp|srun|sbatch|mpirun|mpiexec|docker|podman|apptainer|singularity) )");
  return tools.search(script).has_value();
}

}  // namespace muster

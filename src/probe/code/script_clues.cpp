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

// Matches only paths spelled in full: "$OUT/config.yaml" is not the project's "config.yaml".
const std::string kRelativePath = R"((?:\./)?((?:[\w-][\w.-]*/)*+[\w-][\w.-]*\.\w+))";
const std::string kLastWord = R"(['"]?+)" + kRelativePath + R"(['"]?(?= *(?:$|[;&|)<#])))";

const Regex& written_paths() {
  static const Regex regex(
      R"((?m)(?:(?<![-=])>|\btee(?: -a)?) *+)" + kLastWord + R"(|\b(?:open|Path)\(['"])" +
      kRelativePath + R"(['"](?:, *(?:mode *= *)?['"][wa]|\)\.write_text|\)\.open\(['"][wa]))");
  return regex;
}

const Regex& replaced_paths() {
  static const Regex regex(
      R"((?m)(?<![\w.-])(?:cp|mv|(?:sed|perl)(?: +-\w+)*? +-\w*i)(?= )(?:'[^']*+'|"[^"]*+"|[^\n;&|'"])*? )" +
      kLastWord);
  return regex;
}

void add_paths(const Regex& regex, std::string_view script, ScriptClues::Names& paths) {
  // After a change of folder, relative paths are likely to be in a task's own folder.
  static const Regex leaves(R"((?<![\w.-])(?:cd|pushd) +['"]?[/$~]|\bchdir\()");
  if (!regex.search(script)) return;
  if (const auto match = leaves.search(script)) script = script.substr(0, match->begin);
  for (std::string& path : finds_of(regex, script)) paths.insert(std::move(path));
}

bool has_end_of(std::string_view path, const ScriptClues::Names& paths) {
  for (size_t slash = 0; (slash = path.find('/', slash)) != kNowhere;) {
    if (paths.contains(path.substr(++slash))) return true;
  }
  return false;
}

}  // namespace

void ScriptClues::read(std::string_view script) {
  static const Regex writes_text(
      R"(, *(?:mode *= *)?['"][wa]t?['"]|\.write_text\(|(?:dump|Conf\.save|to_yaml)\(|sed -i|> *"?\$)");
  static const Regex settings(R"((?<![\w.-])([\w-][\w.-]*\.(?:ya?ml|toml|json|gin|cfg|ini))\b)");
  add_paths(written_paths(), script, written_);
  if (!writes_text.search(script)) return;
  for (std::string& name : finds_of(settings, script)) near_writing_.insert(std::move(name));
}

void ScriptClues::read_command(std::string_view script) {
  add_paths(written_paths(), script, written_by_commands_);
  add_paths(replaced_paths(), script, written_by_commands_);
}

bool ScriptClues::commands_write(const std::string& path) const {
  return has_end_of(path, written_by_commands_);
}

bool ScriptClues::writes(const std::string& path) const { return has_end_of(path, written_); }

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

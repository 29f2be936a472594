#include "engine/plan/named_outputs.h"

#include <algorithm>

#include "base/strings.h"

namespace muster {
namespace {

constexpr std::string_view kEndsOfPath = " \t\r\n'\"`;|&<>(),:";

bool is_in_folder_name(char c) { return is_word_character(c) || is_one_of(c, ".-+"); }

// The end of a path that no quoting changes, such as "sweep" for "/it's/sweep".
std::string_view plain_end_of(std::string_view path) {
  size_t start = path.size();
  while (start > 0 && is_in_folder_name(path[start - 1])) --start;
  return path.substr(start);
}

// `rest` follows a folder's name. A quote may close before the slash.
std::string path_inside_folder(std::string_view rest) {
  if (rest.starts_with('\'') || rest.starts_with('"')) rest.remove_prefix(1);
  if (!rest.starts_with('/')) return "";
  rest = rest.substr(0, rest.find_first_of(kEndsOfPath));
  return std::string(rest.substr(std::min(rest.find_first_not_of('/'), rest.size())));
}

void find_outputs(std::string_view text, const std::set<std::string>& steps,
                  std::string_view run_dir, NamedOutputs& found) {
  const std::string_view run_name = plain_end_of(run_dir);
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && is_in_folder_name(text[at])) continue;
    const std::string_view before = text.substr(0, at);
    const bool is_after_run = !run_dir.empty() && before.ends_with(run_dir);
    std::string_view rest = text.substr(at);
    if (rest.starts_with("'/") || rest.starts_with("\"/")) rest.remove_prefix(1);
    if (!rest.starts_with('/')) {
      found.may_reach_any |= is_after_run;
      continue;
    }
    if (plain_end_of(before) != run_name && !run_dir.empty()) continue;
    rest.remove_prefix(1);
    const std::string head(rest.begin(), std::ranges::find_if_not(rest, is_in_folder_name));
    const bool leads_to_tasks = steps.contains(head) || head == "earlier" || head == "kept";
    if (const auto folder = leads_to_tasks ? output_folder_at(rest) : std::nullopt) {
      rest.remove_prefix(folder->path.size());
      found.all.push_back({*folder, path_inside_folder(rest)});
      at = text.size() - rest.size();
    } else {
      found.may_reach_any |= leads_to_tasks ? !run_name.empty() : is_after_run && head.empty();
    }
  }
}

}  // namespace

std::optional<OutputFolder> output_folder_at(std::string_view path) {
  using enum OutputFolder::Sort;
  const auto sort = path.starts_with("earlier/") ? kEarlier
                    : path.starts_with("kept/")  ? kKept
                                                 : kOwn;
  size_t start = 0;
  for (int above = sort == kOwn ? 1 : 2; above > 0; --above) {
    start = path.find('/', start);
    if (start++ == kNowhere) return std::nullopt;
  }
  const std::string_view rest = path.substr(start);
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_in_folder_name));
  const auto id = parse_integer({name.begin(), std::ranges::find_if_not(name, is_digit)});
  const std::string_view after = rest.substr(name.size());
  const bool is_pattern = !after.empty() && is_one_of(after.front(), "*?[{$");
  if (!id || is_pattern) return std::nullopt;
  return OutputFolder{std::string(path.substr(0, start + name.size())), sort,
                      static_cast<TaskId>(*id)};
}

NamedOutputs outputs_named_by(const Command& command, const std::set<std::string>& steps,
                              std::string_view run_dir) {
  NamedOutputs found;
  const auto search = [&](const std::string& text) { find_outputs(text, steps, run_dir, found); };
  search(command.cwd);
  for (const auto* texts : {&command.argv, &command.inputs, &command.container.mounts})
    std::ranges::for_each(*texts, search);
  for (const auto& [name, value] : command.env) search(value);
  return found;
}

}  // namespace muster

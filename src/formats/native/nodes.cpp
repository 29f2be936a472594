#include "formats/native/nodes.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace muster::native {
namespace {

// Other tools' keys, and the keys that mean the same here.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kSynonyms = {{
    {"parameters", "params"},
    {"matrix", "params"},
    {"command", "run"},
    {"cmd", "run"},
    {"script", "run"},
    {"depends", "needs"},
    {"depends_on", "needs"},
    {"after", "needs"},
    {"timeout", "time"},
    {"walltime", "time"},
    {"mem", "memory"},
    {"threads", "cpus"},
    {"retry", "retries"},
    {"environment", "env"},
    {"workdir", "cwd"},
    {"regex", "pattern"},
}};

std::string suggest_key(const yaml::Node& key, const std::vector<std::string>& known) {
  const std::string name = to_lower(key.text);
  for (const auto& [synonym, ours] : kSynonyms) {
    if (synonym == name && std::ranges::count(known, ours) > 0) return suggest(ours, known);
  }
  return suggest(name, known);
}

}  // namespace

std::span<const yaml::Node> one_or_many(const yaml::Node& node) {
  return node.is_list() ? std::span(node.items) : std::span(&node, 1);
}

std::vector<Text> read_texts(const yaml::Node& node, std::string_view what) {
  std::vector<Text> texts;
  for (const yaml::Node& item : one_or_many(node)) texts.push_back(Text::read(item, what));
  return texts;
}

Name read_name(const yaml::Node& node, std::string_view what) {
  if (!node.is_scalar() || node.text.empty()) {
    throw Mistake(node.span, fmt::format("expected the name of {}", what),
                  "write one name, or a list such as [a, b]; [] is the empty list");
  }
  return {node.text, node.span};
}

const std::vector<yaml::Entry>& entries_of(const yaml::Node& node, std::string_view what,
                                           std::string_view example) {
  if (!node.is_map() && !node.is_blank()) {
    throw Mistake(node.span, fmt::format("{} must be a map", what),
                  fmt::format("write lines such as '{}' under it, without a dash", example));
  }
  return node.entries;
}

std::string known_key(const yaml::Node& key, const std::vector<std::string>& known,
                      std::string_view what) {
  std::string name = to_lower(key.text);
  if (std::ranges::count(known, name) == 0) {
    throw Mistake(key.span, fmt::format("unknown {} '{}'", what, key.text),
                  suggest_key(key, known));
  }
  return name;
}

const yaml::Node* find_setting(const yaml::Node& map, std::string_view key) {
  for (const yaml::Entry& entry : map.entries) {
    if (to_lower(entry.key.text) == key) return &entry.value;
  }
  return nullptr;
}

}  // namespace muster::native

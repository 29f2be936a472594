#include "formats/jube/yaml_form.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/jube/schema.h"
#include "formats/pyyaml/scalars.h"
#include "text/python/value.h"
#include "text/regex.h"

namespace muster::jube {
namespace {

constexpr int kDeepestNesting = 100;
constexpr size_t kMostElements = 1'000'000;

std::string text_of(const yaml::Node& scalar) {
  if (scalar.quoted) return scalar.text;
  const python::Value value = pyyaml::value_of(scalar.text);
  return value.is_none() ? "" : value.text();
}

// Python's repr() of a list or a map that stands where text belongs.
std::string repr_of(const yaml::Node& node) {
  std::vector<std::string> parts;
  for (const yaml::Node& item : node.items) parts.push_back(repr_of(item));
  for (const auto& [key, value] : node.entries) {
    parts.push_back(fmt::format("{}: {}", repr_of(key), repr_of(value)));
  }
  if (node.is_list()) return fmt::format("[{}]", join(parts, ", "));
  if (node.is_map()) return fmt::format("{{{}}}", join(parts, ", "));
  const std::string text = text_of(node);
  if (!node.quoted && text.empty()) return "None";
  const bool is_bare = !node.quoted && (parse_number(text) || text == "True" || text == "False");
  return is_bare ? text : python::Value::string(text).repr();
}

class Converter {
 public:
  explicit Converter(const YamlLoader& load) : load_(load) {}

  void add(Element& parent, const std::string& name, const yaml::Node& written, int depth) {
    const yaml::Node& node = resolve(written, depth);
    if (node.is_list()) {
      for (const yaml::Node& item : node.items) add(parent, name, item, depth + 1);
      return;
    }
    if (++elements_ > kMostElements) {
      refuse(node.span, fmt::format("this makes more than {} elements", with_commas(kMostElements)),
             "look for files that include each other many times");
    }
    Element element{.name = name, .text = text_of(node), .span = node.span};
    const yaml::Node* texts = nullptr;
    for (const yaml::Entry& entry : node.entries) {
      if (entry.key.text == "_") {
        texts = &resolve(entry.value, depth);
      } else {
        add_entry(element, entry, depth + 1);
      }
    }
    if (texts == nullptr) {
      // A mistake is shown at the first key, and not across the whole of a block.
      if (!node.entries.empty()) element.span = node.entries.front().key.span;
      parent.children.push_back(std::move(element));
      return;
    }
    for (const yaml::Node& text : texts->is_list() ? texts->items : std::vector{*texts}) {
      element.text = text.is_scalar() ? text_of(resolve(text, depth)) : repr_of(text);
      element.span = text.span;
      parent.children.push_back(element);
    }
  }

  void add_entry(Element& element, const yaml::Entry& entry, int depth) {
    const std::string& key = entry.key.text;
    if (is_child_of(element.name, key)) {
      if (!entry.value.is_blank() || !entry.value.tag.empty())
        add(element, key, entry.value, depth);
      return;
    }
    const yaml::Node& value = resolve(entry.value, depth);
    std::string text = value.is_scalar() ? text_of(value) : repr_of(value);
    if (value.is_list() &&
        (key == "depend" || key == "sort" || key == "primekeys" || key == "use")) {
      std::vector<std::string> names;
      for (const yaml::Node& item : value.items) names.push_back(text_of(item));
      text = join(names, ",");
    }
    element.attributes.push_back({key, std::move(text), entry.key.span});
  }

 private:
  // Follows `!include file:["key"][0]`.
  const yaml::Node& resolve(const yaml::Node& node, int depth) {
    if (node.tag.empty()) return node;
    if (depth > kDeepestNesting) refuse(node.span, "this includes itself", "break the circle");
    if (node.tag != "!include") {
      refuse(node.span, fmt::format("unknown YAML tag '{}'", node.tag),
             "a value that starts with '!' needs quotes, as in tag: \"!debug\"");
    }
    static const Regex subscript(R"(\G\s*\[\s*(?:(['"])(.*?)\1|(\d+))\s*\]\s*)");
    const size_t colon = std::min(node.text.find(':'), node.text.size());
    const std::string file(trim(node.text.substr(0, colon)));
    const yaml::Node* found = &resolve(load_(file, node.span), ++depth);
    for (size_t from = colon + 1; from < node.text.size();) {
      const auto match = subscript.search(node.text, from);
      if (!match) refuse(node.span, "this is no place in a file", "write !include FILE:[\"key\"]");
      from = match->end;
      const std::string_view key = match->groups[2].value_or(match->groups[3].value_or(""));
      const auto place = static_cast<size_t>(parse_integer(key).value_or(-1));
      const yaml::Node* inner =
          place < found->items.size() ? &found->items[place] : found->find(key);
      if (inner == nullptr) refuse(node.span, fmt::format("'{}' has no '{}' there", file, key));
      found = &resolve(*inner, depth);
    }
    return *found;
  }

  const YamlLoader& load_;
  size_t elements_ = 0;
};

bool belongs_to_root(std::string_view key) {
  return key == "version" || (is_child_of("jube", key) && !is_child_of("benchmark", key));
}

}  // namespace

Element element_from_yaml(const yaml::Node& document, const YamlLoader& load) {
  const yaml::Node* wrapped = document.find("jube");
  const yaml::Node& top = wrapped != nullptr ? *wrapped : document;
  Converter converter(load);
  Element root{.name = "jube", .span = {top.span.file}};
  Element benchmark{.name = "benchmark", .span = root.span};
  if (top.is_list()) converter.add(root, "benchmark", top, 0);
  const bool is_implied = top.is_map() && top.find("benchmark") == nullptr;
  for (const yaml::Entry& entry : top.entries) {
    converter.add_entry(is_implied && !belongs_to_root(entry.key.text) ? benchmark : root, entry,
                        0);
  }
  if (is_implied) root.children.push_back(std::move(benchmark));
  return root;
}

Element preamble_from_yaml(const yaml::Node& document, const YamlLoader& load) {
  Element root{.name = "jube"};
  const yaml::Node* wrapped = document.find("jube");
  for (const yaml::Entry& entry : (wrapped != nullptr ? *wrapped : document).entries) {
    if (entry.key.text == "include-path" || entry.key.text == "selection") {
      Converter(load).add_entry(root, entry, 0);
    }
  }
  return root;
}

bool is_definition(const yaml::Node& document) {
  if (document.is_list()) return !document.items.empty() && is_definition(document.items.front());
  const auto has_any = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(keys, [&](std::string_view key) { return document.find(key); });
  };
  // A campaign with `step` for `steps` is still a campaign.
  const yaml::Node* step = document.find("step");
  return has_any({"benchmark", "jube", "outpath", "parameterset", "patternset", "include-path"})
             ? !has_any({"steps", "run"})
             : step != nullptr && (step->is_list() || step->find("do") != nullptr);
}

}  // namespace muster::jube

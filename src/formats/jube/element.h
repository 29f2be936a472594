// A JUBE file as a tree. Its XML and YAML forms both become this.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"

namespace muster::jube {

struct Attribute {
  std::string name;
  std::string value;
  SourceSpan span;
};

struct Element {
  std::string name;
  std::string text;
  std::vector<Attribute> attributes;
  std::vector<Element> children;
  SourceSpan span;

  const Attribute* find(std::string_view attribute) const;
  // The attribute's value, trimmed.
  std::string get(std::string_view attribute, std::string_view otherwise = {}) const;
  const SourceSpan& span_of(std::string_view attribute) const;  // The element's span if absent.
  Element& set(std::string_view attribute, std::string value);
  void erase(std::string_view attribute);

  // The reference is valid until the next child is added.
  Element& add(std::string child, std::string child_text = {});
  std::vector<const Element*> all(std::string_view child) const;
};

// Null if none of `items` has that name.
template <typename Items>
auto* find_named(Items& items, std::string_view name) {
  const auto found =
      std::ranges::find_if(items, [&](const auto& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

template <typename Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

// The parts of "a, b", without blanks. Empty parts are left out.
std::vector<std::string> split_names(std::string_view text, char separator = ',');

// For a mistake after which nothing more can be read. Throws InputError.
[[noreturn]] void refuse(const SourceSpan& span, const std::string& message, std::string hint = {});

}  // namespace muster::jube

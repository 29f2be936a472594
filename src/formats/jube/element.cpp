#include "formats/jube/element.h"

#include "base/strings.h"

namespace muster::jube {

const Attribute* Element::find(std::string_view attribute) const {
  return find_named(attributes, attribute);
}

std::string Element::get(std::string_view attribute, std::string_view otherwise) const {
  const Attribute* found = find(attribute);
  return std::string(found != nullptr ? trim(found->value) : otherwise);
}

const SourceSpan& Element::span_of(std::string_view attribute) const {
  const Attribute* found = find(attribute);
  return found != nullptr ? found->span : span;
}

Element& Element::set(std::string_view attribute, std::string value) {
  if (Attribute* found = find_named(attributes, attribute)) {
    found->value = std::move(value);
  } else {
    attributes.push_back({std::string(attribute), std::move(value), span});
  }
  return *this;
}

void Element::erase(std::string_view attribute) {
  std::erase_if(attributes, [&](const Attribute& own) { return own.name == attribute; });
}

Element& Element::add(std::string child, std::string child_text) {
  return children.emplace_back(Element{std::move(child), std::move(child_text)});
}

std::vector<const Element*> Element::all(std::string_view child) const {
  std::vector<const Element*> found;
  for (const Element& element : children) {
    if (element.name == child) found.push_back(&element);
  }
  return found;
}

std::vector<std::string> split_names(std::string_view text, char separator) {
  std::vector<std::string> names;
  for (const std::string_view part : split(text, separator)) {
    if (!trim(part).empty()) names.emplace_back(trim(part));
  }
  return names;
}

void refuse(const SourceSpan& span, const std::string& message, std::string hint) {
  Diagnostics diagnostics;
  diagnostics.error(span, "{}", message).hint(std::move(hint));
  throw InputError(std::move(diagnostics));
}

}  // namespace muster::jube

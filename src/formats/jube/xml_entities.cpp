#include "formats/jube/xml_entities.h"

#include <algorithm>
#include <charconv>

#include "base/strings.h"
#include "base/unicode.h"
#include "formats/jube/element.h"

namespace muster::jube {
namespace {

constexpr size_t kDeepestEntity = 16;
constexpr size_t kMostEntityBytes = 4 << 20;

bool is_in_xml_name(char c) {
  return is_word_character(c) || c == '-' || c == '.' || c == ':' || (c & 0x80) != 0;
}

// The first "&name;" or "&#digits;".
std::optional<EntityReference> find_reference(std::string_view text) {
  for (size_t at = 0; (at = text.find('&', at)) != std::string_view::npos; ++at) {
    size_t end = at + (text.substr(at).starts_with("&#") ? 2 : 1);
    while (end < text.size() && is_in_xml_name(text[end])) ++end;
    const std::string_view name = text.substr(at + 1, end - at - 1);
    // No name starts with a digit, as in "2>&1;".
    if (text.substr(end).starts_with(';') && name.find_first_of("0123456789-.") != 0 &&
        !name.empty())
      return EntityReference{at, end + 1, name};
  }
  return std::nullopt;
}

// `name` is "#10" or "#xA". A number that is no character stays as it was written.
void append_numbered(std::string& out, std::string_view name) {
  const bool is_hex = name.starts_with("#x");
  const std::string_view digits = name.substr(is_hex ? 2 : 1);
  const char* const last = digits.data() + digits.size();
  uint32_t code = 0;
  const auto read = std::from_chars(digits.data(), last, code, is_hex ? 16 : 10);
  if (read.ptr == last && code > 0 && code <= 0x10FFFF) {
    append_utf8(out, code);
  } else {
    out.append("&").append(name).append(";");
  }
}

// In a declaration numbered characters are decoded at once, and all else where it is used.
std::string replacement_text(std::string_view literal) {
  std::string text;
  while (const auto reference = find_reference(literal)) {
    const bool is_numbered = reference->name.starts_with('#');
    text += literal.substr(0, is_numbered ? reference->begin : reference->end);
    if (is_numbered) append_numbered(text, reference->name);
    literal.remove_prefix(reference->end);
  }
  return text.append(literal);
}

// Gives what comes before `end`, and leaves what comes after it.
std::string_view take_through(std::string_view& text, std::string_view end) {
  const std::string_view before = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), before.size() + end.size()));
  return before;
}

std::optional<std::string_view> take_quoted(std::string_view& text) {
  if (!text.starts_with('"') && !text.starts_with('\'')) return std::nullopt;
  const std::string_view quote = text.substr(0, 1);
  text.remove_prefix(1);
  return take_through(text, quote);
}

}  // namespace

std::optional<EntityReference> decode_up_to_entity(std::string_view text, std::string& out) {
  static const std::map<std::string_view, char> predefined = {
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
  size_t done = 0;
  while (const auto reference = find_reference(text.substr(done))) {
    out += text.substr(done, reference->begin);
    if (reference->name.starts_with('#')) {
      append_numbered(out, reference->name);
    } else if (const auto known = predefined.find(reference->name); known != predefined.end()) {
      out += known->second;
    } else {
      return EntityReference{done + reference->begin, done + reference->end, reference->name};
    }
    done += reference->end;
  }
  out += text.substr(done);
  return std::nullopt;
}

void Entities::declare(std::string_view doctype) {
  constexpr std::string_view kKeyword = "<!ENTITY";
  while (!doctype.empty()) {
    if (doctype.starts_with("<!--")) {
      take_through(doctype, "-->");
    } else if (doctype.starts_with("<?")) {
      take_through(doctype, "?>");
    } else if (doctype.starts_with(kKeyword)) {
      doctype = trim(doctype.substr(kKeyword.size()));
      const std::string name(doctype.begin(), std::ranges::find_if_not(doctype, is_in_xml_name));
      doctype = trim(doctype.substr(name.size()));
      std::optional<std::string> text;
      if (const auto literal = take_quoted(doctype))
        text = replacement_text(replace_all(std::string(*literal), "\r\n", "\n"));
      texts_.try_emplace(name, std::move(text));
    } else if (!take_quoted(doctype)) {
      doctype.remove_prefix(1);
    }
  }
}

const std::string& Entities::use(std::string_view name, const SourceSpan& span, size_t depth) {
  const auto found = texts_.find(name);
  if (found == texts_.end()) {
    refuse(span, fmt::format("the entity '{}' is not declared in this file", name),
           "an '&' in a command is written '&amp;'");
  }
  const std::optional<std::string>& text = found->second;
  if (!text) {
    refuse(span, fmt::format("the entity '{}' is external, and is not read", name),
           "take another file in with <include from=\"...\"/>");
  }
  if (depth >= kDeepestEntity) {
    refuse(span, fmt::format("entities are nested more than {} deep", kDeepestEntity),
           fmt::format("'{}' may refer to itself", name));
  }
  used_bytes_ += text->size();
  if (used_bytes_ > kMostEntityBytes)
    refuse(span, fmt::format("entities expand to more than {} MiB", kMostEntityBytes >> 20));
  return *text;
}

}  // namespace muster::jube

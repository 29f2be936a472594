#include "formats/jube/xml.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <pugixml.hpp>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/xml_entities.h"
#include "os/file.h"
#include "os/path.h"
#include "text/encoding.h"
#include "text/regex.h"

namespace muster::jube {
namespace {

constexpr size_t kDeepestElement = 64;

// References are left to Entities.
constexpr unsigned kXmlOptions =
    (pugi::parse_default | pugi::parse_ws_pcdata | pugi::parse_doctype) & ~pugi::parse_escapes;

class XmlTreeReader {
 public:
  // `buffer` was parsed in place, so names and values point into it.
  XmlTreeReader(std::shared_ptr<const SourceFile> file, const char* buffer)
      : file_(std::move(file)), buffer_(buffer) {}

  Element read(const pugi::xml_document& document) {
    for (const pugi::xml_node& node : document.children()) {
      if (node.type() == pugi::node_doctype) entities_.declare(node.value());
    }
    return read_element(document.document_element(), 0);
  }

 private:
  // All that comes from an entity is blamed on the reference in the file.
  SourceSpan span_of(const char* name) const {
    if (nesting_ > 0) return reference_;
    return {file_, static_cast<size_t>(name - buffer_), std::strlen(name)};
  }

  Element read_element(const pugi::xml_node& node, size_t depth) {
    Element element{.name = node.name(), .span = span_of(node.name())};
    if (depth > kDeepestElement) {
      refuse(element.span, fmt::format("elements are nested more than {} deep", kDeepestElement));
    }
    for (const pugi::xml_attribute& attribute : node.attributes()) {
      std::string value;
      add_value(attribute.value(), value);
      element.attributes.push_back({attribute.name(), std::move(value), span_of(attribute.name())});
    }
    add_content(node, element, depth);
    if (!element.children.empty() && trim(element.text).empty()) element.text.clear();
    return element;
  }

  void add_value(std::string_view text, std::string& value) {
    decode(
        text, [&](std::string_view plain) { value += plain; },
        [&](std::string replacement) {
          std::ranges::replace_if(replacement, is_space, ' ');
          add_value(replacement, value);
        });
  }

  void add_content(const pugi::xml_node& node, Element& element, size_t depth) {
    const auto add_text = [&](std::string_view plain) {
      if (element.children.empty()) element.text += plain;  // A comment splits the text.
    };
    const auto add_markup = [&](const std::string& replacement) {
      pugi::xml_document fragment;
      if (!fragment.load_string(("<e>" + replacement + "</e>").c_str(), kXmlOptions))
        refuse(reference_, "bad XML in this entity",
               "each element needs its end, and a '<' is written '&lt;'");
      add_content(fragment.document_element(), element, depth);
    };
    for (const pugi::xml_node& child : node.children()) {
      if (child.type() == pugi::node_element) {
        element.children.push_back(read_element(child, depth + 1));
      } else if (child.type() == pugi::node_cdata) {
        add_text(child.value());
      } else {
        decode(child.value(), add_text, add_markup);
      }
    }
  }

  void decode(std::string_view text, const std::function<void(std::string_view)>& take_plain,
              const std::function<void(const std::string&)>& take_replacement) {
    while (!text.empty()) {
      std::string plain;
      const auto entity = decode_up_to_entity(text, plain);
      take_plain(plain);
      if (!entity) return;
      if (nesting_ == 0) {
        // Shortening line ends has moved the reference forward in the buffer.
        const std::string_view written = text.substr(entity->begin, entity->end - entity->begin);
        const auto least = static_cast<size_t>(written.data() - buffer_);
        reference_ = {file_, file_->text.find(written, std::max(least, reference_.offset)),
                      written.size()};
      }
      take_replacement(entities_.use(entity->name, reference_, nesting_++));
      --nesting_;
      text.remove_prefix(entity->end);
    }
  }

  std::shared_ptr<const SourceFile> file_;
  const char* buffer_;
  Entities entities_;
  SourceSpan reference_;  // The last entity reference in the file itself.
  size_t nesting_ = 0;    // How many entities are being expanded.
};

void append_escaped(std::string& out, std::string_view text, bool is_attribute) {
  for (const char c : text) {
    if (c == '&') {
      out += "&amp;";
    } else if (c == '<') {
      out += "&lt;";
    } else if (c == '>') {
      out += "&gt;";
    } else if (c == '"' && is_attribute) {
      out += "&quot;";
    } else if (c == '\r' || (is_attribute && (c == '\n' || c == '\t'))) {
      out += fmt::format("&#{};", static_cast<int>(c));
    } else {
      out += c;
    }
  }
}

void add_with_descendants(const Element& element, std::vector<const Element*>& found) {
  found.push_back(&element);
  for (const Element& child : element.children) add_with_descendants(child, found);
}

// `condition` is what stood in brackets: "@name", "@name='x'" or a place, from 1.
void keep_matching(std::vector<const Element*>& elements, std::string_view condition) {
  if (const auto place = parse_integer(condition)) {
    const bool exists = *place >= 1 && *place <= std::ssize(elements);
    elements = exists ? std::vector{elements[*place - 1]} : std::vector<const Element*>();
    return;
  }
  static const Regex form(R"(^@([\w-]+)\s*(?:=\s*(['"])(.*)\2)?$)");
  const auto match = form.search(condition);
  if (!match) throw Error(fmt::format("the condition '[{}]' is not understood", condition));
  std::erase_if(elements, [&](const Element* element) {
    const Attribute* attribute = element->find(match->groups[1].value_or(""));
    return attribute == nullptr || (match->groups[3] && attribute->value != match->groups[3]);
  });
}

// Each workpackage reads its definition anew, so compiling a pattern here would cost too much.
bool declares_latin1(std::string_view bytes) {
  const std::string declaration = to_lower(bytes.substr(0, bytes.find('>')));
  return declaration.starts_with("<?xml") &&
         std::ranges::any_of(split(replace_all(declaration, "'", "\""), '"'), [](auto value) {
           return value == "iso-8859-1" || value == "latin-1" || value == "latin1";
         });
}

}  // namespace

std::shared_ptr<const SourceFile> decode_definition(std::string name, std::string_view bytes) {
  return decode_source(std::move(name), bytes, declares_latin1(bytes) ? "ISO-8859-1" : nullptr);
}

bool looks_like_xml(std::string_view text) {
  return trim(text).starts_with('<') && !trim(text).starts_with("<<");
}

Element parse_xml(const std::shared_ptr<const SourceFile>& file) {
  std::string buffer = file->text;
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer_inplace(buffer.data(), buffer.size(), kXmlOptions, pugi::encoding_utf8);
  if (!result) {
    refuse({file, std::min(static_cast<size_t>(result.offset), buffer.size()), 1},
           "bad XML: " + to_lower(result.description()),
           "each element needs its end, and a '<' in a command is written '&lt;'");
  }
  return XmlTreeReader(file, buffer.data()).read(document);
}

Element read_xml_file(const std::string& path) {
  auto bytes = os::read_file(path);
  if (!bytes) os::throw_errno("read", path);
  return parse_xml(
      std::make_shared<SourceFile>(SourceFile{os::short_path(path), std::move(*bytes)}));
}

void append_xml(std::string& out, const Element& element, size_t depth) {
  out.append(2 * depth, ' ').append("<").append(element.name);
  for (const Attribute& attribute : element.attributes) {
    out.append(" ").append(attribute.name).append("=\"");
    append_escaped(out, attribute.value, true);
    out += '"';
  }
  if (element.text.empty() && element.children.empty()) {
    out += "/>\n";
    return;
  }
  out += '>';
  append_escaped(out, element.text, false);
  if (!element.children.empty()) {
    out += '\n';
    for (const Element& child : element.children) append_xml(out, child, depth + 1);
    out.append(2 * depth, ' ');
  }
  out.append("</").append(element.name).append(">\n");
}

std::string xml_document(const Element& root) {
  std::string out(kXmlDeclaration);
  append_xml(out, root);
  return out;
}

std::vector<const Element*> find_by_path(const Element& root, std::string_view path) {
  static const Regex step_form(R"(\G(/{0,2})([^/\[]+)((?:\[[^\]]*\])*))");
  std::vector<const Element*> found = {&root};
  for (size_t from = 0; from < path.size() && path.substr(from) != "/";) {
    const auto step = step_form.search(path, from);
    if (!step) throw Error(fmt::format("the path '{}' is not understood", path));
    from = step->end;
    const std::string_view name = step->groups[2].value_or("");
    std::vector<const Element*> parents;
    if (step->groups[1] == "//") {
      for (const Element* element : found) add_with_descendants(*element, parents);
    } else {
      parents = found;
    }
    found.clear();
    for (const Element* parent : parents) {
      std::vector<const Element*> here;
      if (name == ".") here.push_back(parent);
      for (const Element& child : parent->children) {
        if (name == "*" || name == child.name) here.push_back(&child);
      }
      for (const std::string& condition : split_names(step->groups[3].value_or(""), ']')) {
        keep_matching(here, trim(std::string_view(condition).substr(1)));
      }
      found.insert(found.end(), here.begin(), here.end());
    }
  }
  return found;
}

}  // namespace muster::jube

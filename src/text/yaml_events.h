// libyaml's stream of events, with places in bytes. Private to this module.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "text/yaml.h"

struct yaml_parser_s;

namespace muster::yaml {

struct Event {
  enum class Kind { kScalar, kAlias, kList, kMap, kEnd, kDocument, kEndOfFile };

  Kind kind = Kind::kEndOfFile;
  bool in_brackets = false;  // Of a list or a map, which is otherwise a block.
  Node::Writing writing = Node::Writing::kNone;
  std::string text;  // A scalar's value, or the name that an alias refers to.
  std::string anchor;
  std::string tag;
  size_t begin = 0;
  size_t end = 0;
};

// A mistake in libyaml's words: "while scanning a quoted scalar", "found unexpected end of stream".
struct SyntaxError {
  std::string context;
  size_t context_offset = 0;
  std::string problem;
  size_t offset = 0;
};

// YAML takes a bare `{{` for the start of two maps, and what follows is then lost. With the
// punctuation of each `{{ }}` hidden from libyaml, the file reads as its author meant it.
enum class Templates { kAsYaml, kAsText };

class EventReader {
 public:
  // `text` must outlive the reader.
  EventReader(std::string_view text, Templates templates);
  EventReader(const EventReader&) = delete;
  EventReader& operator=(const EventReader&) = delete;
  ~EventReader();

  // Throws SyntaxError.
  Event next();

 private:
  size_t offset_of(size_t character);
  SyntaxError syntax_error();

  std::string_view text_;
  std::string masked_;  // What libyaml reads, unless empty. Has as many characters as text_.
  std::unique_ptr<yaml_parser_s> parser_;
  // libyaml counts characters. The last place that offset_of() converted, in both units.
  size_t character_ = 0;
  size_t offset_ = 0;
};

}  // namespace muster::yaml

#include "text/yaml_events.h"

#include <new>

#include <yaml.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster::yaml {
namespace {

// Each character of kPunctuation is masked by a code point that Unicode keeps for internal use.
constexpr std::string_view kPunctuation = "{}[],:#?";
constexpr char32_t kFirstMask = 0xFDD0;

void append_masked(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (const size_t index = kPunctuation.find(c); index != kNowhere) {
      append_utf8(out, kFirstMask + static_cast<char32_t>(index));
    } else {
      out += c;
    }
  }
}

std::string mask_templates(std::string_view text) {
  std::string out;
  for (std::string_view line : split(text, '\n')) {
    for (size_t open = 0, close = 0; close != kNowhere && (open = line.find("{{")) != kNowhere;) {
      close = line.find("}}", open);
      const size_t end = (close == kNowhere ? open : close) + 2;
      out += line.substr(0, open);
      append_masked(out, line.substr(open, end - open));
      line.remove_prefix(end);
    }
    out.append(line) += '\n';
  }
  out.pop_back();
  return out;
}

std::string unmask(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const char32_t character = take_character(text).value_or('?');
    const size_t index = character - kFirstMask;
    append_utf8(out, index < kPunctuation.size() ? kPunctuation[index] : character);
  }
  return out;
}

std::string string_of(const void* text) {
  return text == nullptr ? "" : static_cast<const char*>(text);
}

template <typename Start>
Event collection(Event::Kind kind, const Start& start, bool in_brackets) {
  return {.kind = kind,
          .in_brackets = in_brackets,
          .anchor = string_of(start.anchor),
          .tag = string_of(start.tag)};
}

Node::Writing writing_of(yaml_scalar_style_t style) {
  switch (style) {
    case YAML_SINGLE_QUOTED_SCALAR_STYLE: return Node::Writing::kSingleQuoted;
    case YAML_DOUBLE_QUOTED_SCALAR_STYLE: return Node::Writing::kDoubleQuoted;
    case YAML_LITERAL_SCALAR_STYLE: return Node::Writing::kLiteral;
    case YAML_FOLDED_SCALAR_STYLE: return Node::Writing::kFolded;
    default: return Node::Writing::kPlain;
  }
}

Event to_event(const yaml_event_t& event) {
  const auto& data = event.data;
  switch (event.type) {
    case YAML_SCALAR_EVENT:
      return {.kind = Event::Kind::kScalar,
              .writing = writing_of(data.scalar.style),
              .text = {reinterpret_cast<const char*>(data.scalar.value), data.scalar.length},
              .anchor = string_of(data.scalar.anchor),
              .tag = string_of(data.scalar.tag)};
    case YAML_ALIAS_EVENT:
      return {.kind = Event::Kind::kAlias, .text = string_of(data.alias.anchor)};
    case YAML_SEQUENCE_START_EVENT:
      return collection(Event::Kind::kList, data.sequence_start,
                        data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
    case YAML_MAPPING_START_EVENT:
      return collection(Event::Kind::kMap, data.mapping_start,
                        data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT: return {.kind = Event::Kind::kEnd};
    case YAML_DOCUMENT_START_EVENT: return {.kind = Event::Kind::kDocument};
    default: return {.kind = Event::Kind::kEndOfFile};
  }
}

}  // namespace

EventReader::EventReader(std::string_view text, Templates templates)
    : text_(text),
      masked_(templates == Templates::kAsText ? mask_templates(text) : ""),
      parser_(std::make_unique<yaml_parser_t>()) {
  if (yaml_parser_initialize(parser_.get()) == 0) throw std::bad_alloc();
  const std::string_view input = masked_.empty() ? text_ : masked_;
  yaml_parser_set_encoding(parser_.get(), YAML_UTF8_ENCODING);
  yaml_parser_set_input_string(parser_.get(), reinterpret_cast<const yaml_char_t*>(input.data()),
                               input.size());
}

EventReader::~EventReader() { yaml_parser_delete(parser_.get()); }

Event EventReader::next() {
  yaml_event_t raw;
  do {
    if (yaml_parser_parse(parser_.get(), &raw) == 0) throw syntax_error();
  } while (raw.type == YAML_STREAM_START_EVENT || raw.type == YAML_DOCUMENT_END_EVENT);
  const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&raw, yaml_event_delete);

  Event event = to_event(raw);
  event.begin = offset_of(raw.start_mark.index);
  event.end = offset_of(raw.end_mark.index);
  if (!masked_.empty()) event.text = unmask(event.text);
  return event;
}

size_t EventReader::offset_of(size_t character) {
  for (; character_ < character && offset_ < text_.size(); ++character_) {
    do ++offset_;
    while (offset_ < text_.size() && is_continuation_byte(text_[offset_]));
  }
  for (; character_ > character; --character_) {
    do --offset_;
    while (offset_ > 0 && is_continuation_byte(text_[offset_]));
  }
  return offset_;
}

SyntaxError EventReader::syntax_error() {
  if (parser_->error == YAML_MEMORY_ERROR) throw std::bad_alloc();
  size_t character = parser_->problem_mark.index;
  if (parser_->error == YAML_READER_ERROR) {  // The one kind of error that is placed in bytes.
    const std::string_view input = masked_.empty() ? text_ : masked_;
    character = count_characters(input.substr(0, parser_->problem_offset));
  }
  return {.context = string_of(parser_->context),
          .context_offset = offset_of(parser_->context_mark.index),
          .problem = string_of(parser_->problem),
          .offset = offset_of(character)};
}

}  // namespace muster::yaml

// YAML as a tree that keeps every scalar as typed, and the place of everything.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"

namespace muster::yaml {

struct Entry;

struct Node {
  enum class Kind { kScalar, kList, kMap };
  // kNone is for lists, maps and what was not read from YAML. The last two are `|` and `>`.
  enum class Writing { kNone, kPlain, kSingleQuoted, kDoubleQuoted, kLiteral, kFolded };

  Kind kind = Kind::kScalar;
  std::string text;     // Of a scalar.
  bool quoted = false;  // In quotes, a block or tagged !!str: a string, whatever it looks like.
  SourceSpan span;
  std::vector<Node> items;     // Of a list.
  std::vector<Entry> entries;  // Of a map, in the file's order.
  std::string tag;             // Such as "!include". Only with Rules::kLenient.
  Writing writing = Writing::kNone;

  bool is_scalar() const { return kind == Kind::kScalar; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_map() const { return kind == Kind::kMap; }
  // Whether nothing was written, as after the colon of `key:`.
  bool is_blank() const { return is_scalar() && !quoted && text.empty(); }

  // Null if this is not a map or has no such key.
  const Node* find(std::string_view key) const;
};

struct Entry {
  Node key;  // Always a scalar.
  Node value;
};

// For a tree that is not read, but made.
inline Node scalar(std::string text, SourceSpan span, bool quoted = true) {
  return {.text = std::move(text), .quoted = quoted, .span = std::move(span)};
}
inline Node map_of(std::vector<Entry> entries, SourceSpan span) {
  return {.kind = Node::Kind::kMap, .span = std::move(span), .entries = std::move(entries)};
}

enum class Rules {
  kStrict,
  // For other programs' files: a scalar may have a tag of its own, the last of repeated keys
  // counts, and `{{` means nothing special.
  kLenient,
};

// Reads one document, with aliases and merge keys expanded. An empty file gives a blank node.
// Mistakes go to `diagnostics`. A repeated key, or a value that needs quotes for its `{{`, still
// gives a tree, so that the caller can go on to find the file's other mistakes. Any other mistake
// gives nothing.
std::optional<Node> parse(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics,
                          Rules rules = Rules::kStrict);

}  // namespace muster::yaml

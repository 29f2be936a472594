#include "text/yaml.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "text/yaml_events.h"
#include "text/yaml_hints.h"

namespace muster::yaml {
namespace {

constexpr size_t kDeepestNesting = 64;
constexpr size_t kMostCopiedBytes = 64 << 20;  // By all anchors and aliases together.
constexpr size_t kMostMistakes = 101;          // One more than Diagnostics shows.
constexpr std::string_view kStringTag = "tag:yaml.org,2002:str";

bool is_standard_tag(std::string_view tag) {
  constexpr std::string_view kPrefix = "tag:yaml.org,2002:";
  constexpr std::array<std::string_view, 7> kNames{"str",  "int", "float", "bool",
                                                   "null", "seq", "map"};
  return tag.starts_with(kPrefix) && std::ranges::count(kNames, tag.substr(kPrefix.size())) > 0;
}

bool is_merge(const Entry& entry) { return entry.key.text == "<<" && !entry.key.quoted; }

Mistake mistake_at(const SourceSpan& span, std::string message, std::string hint) {
  return {span.offset, span.length, std::move(message), std::move(hint)};
}

// Replaces each `<<` by the entries it names. A map's own keys win, and then the earlier source.
std::vector<Entry> expand_merges(std::vector<Entry> entries) {
  if (std::ranges::none_of(entries, is_merge)) return entries;
  std::unordered_set<std::string> taken;
  for (const Entry& entry : entries) taken.insert(entry.key.text);

  std::vector<Entry> expanded;
  const auto merge = [&](Node& source, const Node& key) {
    if (!source.is_map()) {
      throw mistake_at(key.span, "'<<' takes a map or a list of maps",
                       "mark a map with &name, and merge it with <<: *name");
    }
    for (Entry& entry : source.entries) {
      if (taken.insert(entry.key.text).second) expanded.push_back(std::move(entry));
    }
  };
  for (Entry& entry : entries) {
    if (!is_merge(entry)) {
      expanded.push_back(std::move(entry));
    } else if (entry.value.is_list()) {
      for (Node& source : entry.value.items) merge(source, entry.key);
    } else {
      merge(entry.value, entry.key);
    }
  }
  return expanded;
}

struct Reading {
  std::optional<Node> root;
  std::vector<Mistake> mistakes;
  bool has_bare_template = false;
};

// Builds the tree. A mistake that ends the reading is thrown, and the others are noted.
class TreeReader {
 public:
  TreeReader(const std::shared_ptr<const SourceFile>& file, Templates templates, Rules rules)
      : file_(file),
        text_(file->text),
        events_(text_, templates),
        is_strict_(rules == Rules::kStrict) {}

  Reading read() && {
    try {
      reading_.root = document();
    } catch (const SyntaxError& error) {
      reading_.mistakes.push_back(explain(error, text_, previous_));
    } catch (const Mistake& mistake) {
      reading_.mistakes.push_back(mistake);
    }
    return std::move(reading_);
  }

 private:
  struct Position {
    size_t depth = 0;
    bool in_brackets = false;
  };

  Event next() {
    Event event = events_.next();
    if (event.end > event.begin) {
      previous_ = {
          .kind = event.kind, .writing = event.writing, .begin = event.begin, .end = event.end};
    }
    return event;
  }

  SourceSpan span_of(const Event& event) const {
    return {file_, event.begin, event.end - event.begin};
  }

  Node document() {
    if (next().kind == Event::Kind::kEndOfFile) return {.span = {file_}};
    Node root = node(next(), {});
    if (const Event event = next(); event.kind != Event::Kind::kEndOfFile) {
      throw mistake_at(span_of(event), "a second YAML document starts here",
                       "remove the '---', or put each document in a file of its own");
    }
    return root;
  }

  Node node(Event event, Position position) {
    if (event.kind == Event::Kind::kAlias) return alias(event, position);
    const bool has_own_tag = !event.tag.empty() && !is_standard_tag(event.tag);
    if (has_own_tag && (is_strict_ || event.kind != Event::Kind::kScalar)) {
      throw mistake_at(span_of(event), fmt::format("unknown YAML tag '{}'", event.tag),
                       "a value that starts with '!' needs quotes");
    }
    Node result =
        event.kind == Event::Kind::kScalar ? scalar(event, position) : collection(event, position);
    if (has_own_tag) result.tag = event.tag;
    if (!event.anchor.empty()) {
      pay_for_copy(result, position.depth, result.span);
      anchors_[event.anchor] = result;
    }
    return result;
  }

  Node scalar(Event& event, Position position) {
    const bool is_plain = event.writing == Node::Writing::kPlain;
    Node result{.text = std::move(event.text),
                .quoted = !is_plain || event.tag == kStringTag,
                .span = span_of(event),
                .writing = event.writing};
    const size_t braces = result.text.find("{{");
    if (is_strict_ && is_plain && braces != std::string::npos &&
        (braces == 0 || position.in_brackets)) {
      note(mistake_at(result.span,
                      braces == 0 ? "a value that starts with '{{' needs quotes"
                                  : "within [ ] or { }, a value with '{{' in it needs quotes",
                      advise_quotes(result.text)));
      reading_.has_bare_template = true;
      result.quoted = true;
    }
    return result;
  }

  Node collection(const Event& start, Position outer) {
    const Position inner{outer.depth + 1, start.in_brackets};
    check_depth(inner.depth, span_of(start));
    Node result{.span = span_of(start)};
    if (start.kind == Event::Kind::kList) {
      result.kind = Node::Kind::kList;
      for (Event event = next(); event.kind != Event::Kind::kEnd; event = next()) {
        result.items.push_back(node(std::move(event), inner));
      }
    } else {
      result.kind = Node::Kind::kMap;
      result.entries = expand_merges(entries(inner));
    }
    result.span.length = std::max(previous_.end, start.end) - start.begin;
    return result;
  }

  std::vector<Entry> entries(Position position) {
    std::vector<Entry> result;
    std::unordered_map<std::string, size_t> places;
    for (Event event = next(); event.kind != Event::Kind::kEnd; event = next()) {
      Entry entry{.key = node(std::move(event), position)};
      if (!entry.key.is_scalar()) {
        throw mistake_at(entry.key.span, "a key must be text, not a list or a map",
                         "if this is text, put it in quotes");
      }
      entry.value = node(next(), position);
      const auto [first, is_new] = places.emplace(entry.key.text, result.size());
      if (is_new || is_merge(entry)) {
        result.push_back(std::move(entry));
      } else if (is_strict_) {
        note_repeated(entry.key, result[first->second].key.span.offset);
      } else {
        result[first->second] = std::move(entry);
      }
    }
    return result;
  }

  Node alias(const Event& event, Position position) {
    const auto anchor = anchors_.find(event.text);
    if (anchor == anchors_.end()) {
      throw mistake_at(span_of(event), fmt::format("nothing above is marked '&{}'", event.text),
                       "'*name' repeats the value marked '&name'; if this is text, quote it");
    }
    pay_for_copy(anchor->second, position.depth, span_of(event));
    return anchor->second;
  }

  // Aliases of aliases can make a few lines stand for gigabytes.
  void pay_for_copy(const Node& original, size_t depth, const SourceSpan& place) {
    if (!original.is_scalar()) check_depth(depth + 1, place);
    copied_bytes_ += sizeof(Node) + original.text.size();
    if (copied_bytes_ > kMostCopiedBytes) {
      throw mistake_at(place, "anchors and aliases make this file too large",
                       "avoid aliases of values that are themselves full of aliases");
    }
    for (const Node& item : original.items) pay_for_copy(item, depth + 1, place);
    for (const Entry& entry : original.entries) {
      pay_for_copy(entry.key, depth + 1, place);
      pay_for_copy(entry.value, depth + 1, place);
    }
  }

  static void check_depth(size_t depth, const SourceSpan& place) {
    if (depth <= kDeepestNesting) return;
    throw mistake_at(place,
                     fmt::format("lists and maps are nested more than {} deep", kDeepestNesting),
                     "look for brackets that are not closed");
  }

  bool has_room_for_mistakes() const { return reading_.mistakes.size() < kMostMistakes; }

  void note(Mistake mistake) {
    if (has_room_for_mistakes()) reading_.mistakes.push_back(std::move(mistake));
  }

  void note_repeated(const Node& key, size_t first_offset) {
    if (!has_room_for_mistakes()) return;
    const auto line = std::ranges::count(text_.substr(0, first_offset), '\n') + 1;
    note(mistake_at(
        key.span, fmt::format("the key '{}' is repeated; the first is on line {}", key.text, line),
        "remove or rename one of the two"));
  }

  std::shared_ptr<const SourceFile> file_;
  std::string_view text_;
  EventReader events_;
  bool is_strict_;
  Event previous_;  // The last event that took up any text, without its strings.
  std::unordered_map<std::string, Node> anchors_;
  size_t copied_bytes_ = 0;
  Reading reading_;
};

}  // namespace

const Node* Node::find(std::string_view key) const {
  const auto found =
      std::ranges::find_if(entries, [&](const Entry& entry) { return entry.key.text == key; });
  return found == entries.end() ? nullptr : &found->value;
}

std::optional<Node> parse(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics,
                          Rules rules) {
  Reading reading = TreeReader(file, Templates::kAsYaml, rules).read();
  if (!reading.root && rules == Rules::kStrict && file->text.find("{{") != std::string::npos) {
    Reading lenient = TreeReader(file, Templates::kAsText, rules).read();
    if (lenient.has_bare_template) reading = std::move(lenient);
  }
  for (Mistake& mistake : reading.mistakes) {
    diagnostics.error({file, mistake.offset, mistake.length}, "{}", mistake.message)
        .hint(std::move(mistake.hint));
  }
  return std::move(reading.root);
}

}  // namespace muster::yaml

#include "metrics/json_search.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::metrics {
namespace {

using State = BracketTracker::State;

std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  return line;
}

// The place of the quote that closes the one at `open`, or the end of the line.
size_t closing_quote(std::string_view line, size_t open) {
  size_t at = open + 1;
  while (at < line.size() && line[at] != '"') at += line[at] == '\\' ? 2 : 1;
  return at;
}

struct Opening {
  State state = State::kNotJson;
  std::string_view text;
  BracketTracker tracker;
};

// A line may start with '[' as an array does, or as "[INFO] {...}" does.
Opening find_opening(std::string_view line) {
  Opening opening;
  const auto try_from = [&](size_t start) {
    opening = {.text = line.substr(start)};
    opening.state = opening.tracker.feed(opening.text);
  };
  if (line.starts_with('[')) try_from(0);
  if (opening.state != State::kNotJson) return opening;
  if (const size_t brace = line.find('{'); brace != kNowhere) try_from(brace);
  return opening;
}

void add_values(const Json& json, Series& series) {
  switch (json.kind) {
    case Json::Kind::kBool:
    case Json::Kind::kNumber: series.values.push_back(json.number); break;
    case Json::Kind::kString: series.add_text(json.text, "found"); break;
    case Json::Kind::kNull: series.add_non_number("found null, which is not a number"); break;
    case Json::Kind::kArray:
      for (const Json& item : json.items) add_values(item, series);
      break;
    case Json::Kind::kObject:
      series.add_non_number(std::string("found an object, which is not a number") +
                            (json.keys.empty() ? "" : "; add one of its keys to the path"));
      break;
  }
}

// Continues collect() in `child`, which the part of `path` before `dot` has named.
bool descend(const Json& child, std::string_view path, size_t dot, Series& series) {
  if (dot != kNowhere) return collect(child, path.substr(dot + 1), series);
  add_values(child, series);
  return true;
}

bool collect_in_array(const Json& array, std::string_view path, Series& series) {
  const size_t dot = path.find('.');
  if (const std::optional<int64_t> index = parse_integer(path.substr(0, dot))) {
    const auto place = static_cast<size_t>(*index < 0 ? *index + std::ssize(array.items) : *index);
    return place < array.items.size() && descend(array.items[place], path, dot, series);
  }
  bool found = false;
  for (const Json& item : array.items) found |= collect(item, path, series);
  return found;
}

}  // namespace

State BracketTracker::feed(std::string_view line) {
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (is_space(c)) continue;
    const bool starts_item = previous_ == ',' || previous_ == ':' || previous_ == '[';
    if (c == '"') {
      at = closing_quote(line, at);
      if (at >= line.size()) return State::kNotJson;
    } else if (c == '{' || c == '[') {
      if (!starts_item) return State::kNotJson;
      ++depth_;
    } else if (c == '}' || c == ']') {
      if (--depth_ == 0)
        return trim(line.substr(at + 1)).empty() ? State::kClosed : State::kNotJson;
    } else if (c != ',' && c != ':') {  // Part of a number, or of a word such as true.
      const bool continues = at > 0 && line[at - 1] == previous_ && previous_ != '{';
      if (!(starts_item || continues) || c == '\'') return State::kNotJson;
    }
    previous_ = c;
  }
  return State::kOpen;
}

bool DocumentFinder::feed(std::string_view lines, const Receiver& receive) {
  bool all_kept = true;
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const State state = open_.empty() ? State::kNotJson : tracker_.feed(line);
    if (state == State::kNotJson) {
      abandon(receive);
      start(line, receive);
      continue;
    }
    if (!too_large_ && open_.size() + line.size() > kLargestDocument) {
      too_large_ = true;
      all_kept = false;
    }
    if (!too_large_) open_.append("\n").append(line);
    if (state == State::kClosed) {
      if (!too_large_) receive(open_);
      open_.clear();
    }
  }
  return all_kept;
}

void DocumentFinder::start(std::string_view line, const Receiver& receive) {
  const Opening opening = find_opening(line);
  if (opening.state == State::kClosed) receive(opening.text);
  if (opening.state != State::kOpen) return;
  open_ = opening.text;
  tracker_ = opening.tracker;
  too_large_ = false;
}

// What looked like the start of a document may have been a line that was cut short, with whole
// records after it. Indented lines are no records, but parts of the unfinished document.
void DocumentFinder::abandon(const Receiver& receive) {
  for (std::string_view lines = open_; !lines.empty() && !too_large_;) {
    const std::string_view line = take_line(lines);
    if (line.empty() || is_space(line[0]) || line[0] == '"') continue;
    const Opening opening = find_opening(line);
    if (opening.state == State::kClosed) receive(opening.text);
  }
  open_.clear();
}

bool may_have_path(std::string_view document, std::string_view path) {
  const std::string_view first = path.substr(0, path.find('.'));
  // A key that is no identifier may be an index, or be written with escapes.
  return !is_identifier(first) || document.find(first) != kNowhere;
}

bool collect(const Json& json, std::string_view path, Series& series) {
  if (json.kind == Json::Kind::kArray) return collect_in_array(json, path, series);
  // A key may itself have dots. The longest key that leads anywhere counts.
  for (size_t dot = kNowhere;;) {
    const std::string_view key = path.substr(0, dot);
    const Json* child = json.find(key);
    if (child != nullptr && descend(*child, path, dot, series)) return true;
    dot = key.rfind('.');
    if (dot == kNowhere) return false;
  }
}

}  // namespace muster::metrics

// The builtins that make strings or work on them. Letter case and blanks are those of ASCII.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/builtins.h"
#include "text/python/comparison.h"
#include "text/python/failure.h"
#include "text/python/format_spec.h"
#include "text/python/interpolation.h"

namespace muster::python {
namespace {

enum class Side { kLeft, kRight, kBoth };

Value string_of(std::string_view text) { return Value::string(std::string(text)); }

// Converting

Value to_string(const Call& call) {
  return Value::string(call.find(0) != nullptr ? call[0].text() : "");
}

Value format_one(const Call& call) {
  return Value::string(format_value(call[0], call.has(1) ? call.string(1) : std::string_view()));
}

Value format_pattern(const Call& call) {
  return Value::string(
      fill_braces(call.string(0), call.rest(), Value::dict(call.named()), call.budget()));
}

Value joined(const Value& parts, std::string_view separator) {
  std::string out;
  for (const Value& part : parts.items()) {
    if (!part.is_string() && !part.is_number()) {
      fail(fmt::format("join() needs strings, numbers or booleans, not {}", part.type_name()),
           part.is_sequence() ? "join the inner lists first: join(join(row) for row in rows)" : "");
    }
    if (&part != parts.items().data()) out += separator;
    out += part.text();
    check_text_length(out.size());
  }
  return Value::string(std::move(out));
}

Value join_function(const Call& call) {
  // A string is refused: spelling out a lone path letter by letter is never what was meant.
  if (!call[0].is_sequence() && !call[0].is_dict()) call.fail_type(0, "a list");
  return joined(call[0], call.has(1) ? call.string(1) : std::string_view(" "));
}

// Letter case

char upper_case(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

Value upper(const Call& call) {
  std::string text = call.string(0);
  std::ranges::transform(text, text.begin(), upper_case);
  return Value::string(std::move(text));
}

Value title(const Call& call) {
  std::string text = to_lower(call.string(0));
  bool in_word = false;
  for (char& c : text) {
    if (!in_word) c = upper_case(c);
    in_word = is_letter(c) || static_cast<unsigned char>(c) >= 0x80;
  }
  return Value::string(std::move(text));
}

// The ends of a string

Value strip(const Call& call, Side side) {
  const std::string_view text = call.string(0);
  std::set<std::string_view> unwanted;
  if (call.has(1)) {
    call.budget().spend(text.size() + call.string(1).size());
    for (std::string_view rest = call.string(1); !rest.empty();) {
      unwanted.insert(take_character_bytes(rest));
    }
  }
  const bool blanks = !call.has(1);
  size_t first_kept = text.size();
  size_t last_kept_end = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = take_character_bytes(rest);
    if (blanks ? is_space(character[0]) : unwanted.contains(character)) continue;
    last_kept_end = text.size() - rest.size();
    first_kept = std::min(first_kept, last_kept_end - character.size());
  }
  const size_t begin = side == Side::kRight ? 0 : first_kept;
  const size_t end = side == Side::kLeft ? text.size() : last_kept_end;
  return string_of(text.substr(begin, std::max(begin, end) - begin));
}

Value has_affix(const Call& call, Side side) {
  const std::string& text = call.string(0);
  const auto matches = [&](const Value& affix) {
    if (!affix.is_string()) call.fail_type(1, "a string or a tuple of strings");
    return side == Side::kLeft ? text.starts_with(affix.as_string())
                               : text.ends_with(affix.as_string());
  };
  return Value::boolean(call[1].is_sequence() ? std::ranges::any_of(call[1].items(), matches)
                                              : matches(call[1]));
}

Value remove_affix(const Call& call, Side side) {
  std::string_view text = call.string(0);
  const std::string& affix = call.string(1);
  if (side == Side::kLeft && text.starts_with(affix)) text.remove_prefix(affix.size());
  if (side == Side::kRight && text.ends_with(affix)) text.remove_suffix(affix.size());
  return string_of(text);
}

Value zero_fill(const Call& call) {
  std::string text = call.string(0);
  const auto width = static_cast<size_t>(std::max<int64_t>(0, call.integer(1)));
  check_text_length(width);
  const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  text.insert(sign, width - std::min(width, count_characters(text)), '0');
  return Value::string(std::move(text));
}

// Searching

// The argument at `index` as a limit on repetitions. A negative one means no limit.
size_t limit_from(const Call& call, size_t index) {
  return call.has(index) && call.integer(index) >= 0 ? call.integer(index) : SIZE_MAX;
}

// Calls `visit` with the offsets of up to `limit` matches that do not overlap. The empty string
// matches around every character.
template <typename Visit>
void for_each_match(std::string_view text, std::string_view wanted, size_t limit, Budget& budget,
                    Visit visit) {
  for (size_t at = find_text(text, wanted); at != kNowhere && limit > 0; --limit) {
    budget.spend(1);
    visit(at);
    if (at == text.size()) break;
    std::string_view rest = text.substr(at);
    const size_t advance = wanted.empty() ? take_character_bytes(rest).size() : wanted.size();
    at = find_text(text, wanted, at + advance);
  }
}

Value replace(const Call& call) {
  const std::string& text = call.string(0);
  const std::string& old = call.string(1);
  const std::string& replacement = call.string(2);
  std::string out;
  size_t done = 0;
  for_each_match(text, old, limit_from(call, 3), call.budget(), [&](size_t at) {
    out.append(text, done, at - done).append(replacement);
    check_text_length(out.size());
    done = at + old.size();
  });
  return Value::string(out.append(text, done));
}

Value count(const Call& call) {
  if (call[0].is_sequence()) {
    return Value::integer(std::ranges::count_if(
        call[0].items(), [&](const Value& item) { return same_item(item, call[1]); }));
  }
  const std::string& text = call.string(0);
  int64_t matches = 0;
  for_each_match(text, call.string(1), SIZE_MAX, call.budget(), [&](size_t) { ++matches; });
  return Value::integer(matches);
}

Value find(const Call& call) {
  const std::string_view text = call.string(0);
  const size_t at = find_text(text, call.string(1));
  return Value::integer(
      at == kNowhere ? -1 : static_cast<int64_t>(count_characters(text.substr(0, at))));
}

Value index_of(const Call& call) {
  if (call[0].is_sequence()) {
    const std::vector<Value>& items = call[0].items();
    const auto found =
        std::ranges::find_if(items, [&](const Value& item) { return same_item(item, call[1]); });
    if (found != items.end()) return Value::integer(found - items.begin());
  } else if (Value position = find(call); position.as_integer() >= 0) {
    return position;
  }
  fail(fmt::format("{} is not in {}", excerpt(call[1]), excerpt(call[0])), "test with 'in' first");
}

// Splitting

std::string_view separator_from(const Call& call) {
  if (call.string(1).empty()) {
    fail("the separator cannot be empty", "list(text) gives the characters");
  }
  return call.string(1);
}

void add_piece(std::vector<std::string>& pieces, std::string_view piece, Budget& budget) {
  budget.spend(2);
  check_item_count(pieces.size() + 1);
  pieces.emplace_back(piece);
}

// An empty `separator` stands for any run of blanks.
std::vector<std::string> pieces_of(std::string_view text, std::string_view separator, size_t limit,
                                   Budget& budget) {
  std::vector<std::string> pieces;
  if (!separator.empty()) {
    size_t done = 0;
    for_each_match(text, separator, limit, budget, [&](size_t at) {
      add_piece(pieces, text.substr(done, at - done), budget);
      done = at + separator.size();
    });
    add_piece(pieces, text.substr(done), budget);
    return pieces;
  }
  for (auto word = std::ranges::find_if_not(text, is_space); word != text.end();) {
    const auto end = pieces.size() == limit ? text.end() : std::find_if(word, text.end(), is_space);
    add_piece(pieces, {word, end}, budget);
    word = std::find_if_not(end, text.end(), is_space);
  }
  return pieces;
}

Value list_of(std::vector<std::string> pieces) {
  std::vector<Value> items;
  items.reserve(pieces.size());
  for (std::string& piece : pieces) items.push_back(Value::string(std::move(piece)));
  return Value::list(std::move(items));
}

Value split_left(const Call& call) {
  const std::string& text = call.string(0);
  return list_of(
      pieces_of(text, call.has(1) ? separator_from(call) : "", limit_from(call, 2), call.budget()));
}

// Splits the mirror image from the left, and mirrors the result.
Value split_right(const Call& call) {
  const auto mirrored = [](std::string_view text) {
    return std::string(text.rbegin(), text.rend());
  };
  const std::string text = mirrored(call.string(0));
  std::vector<std::string> pieces = pieces_of(
      text, mirrored(call.has(1) ? separator_from(call) : ""), limit_from(call, 2), call.budget());
  std::ranges::reverse(pieces);
  std::ranges::transform(pieces, pieces.begin(), mirrored);
  return list_of(std::move(pieces));
}

Value split_lines(const Call& call) {
  std::vector<std::string> lines;
  for (std::string_view rest = call.string(0); !rest.empty();) {
    const size_t length = std::min(rest.find_first_of("\n\r\v\f"), rest.size());
    const size_t next = std::min(length + (rest.substr(length, 2) == "\r\n" ? 2 : 1), rest.size());
    add_piece(lines, rest.substr(0, call[1].truthy() ? next : length), call.budget());
    rest.remove_prefix(next);
  }
  return list_of(std::move(lines));
}

Value partition(const Call& call) {
  const std::string_view text = call.string(0);
  const std::string_view separator = separator_from(call);
  const size_t at = find_text(text, separator);
  if (at == kNowhere) return Value::tuple({call[0], string_of(""), string_of("")});
  return Value::tuple(
      {string_of(text.substr(0, at)), call[1], string_of(text.substr(at + separator.size()))});
}

// Paths, as os.path sees them

// A file may well be called 2024 or 1.5, and is then read as a number.
std::string path_from(const Call& call) {
  return call[0].is_number() ? call[0].text() : call.string(0);
}

std::string last_component(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Value dirname(const Call& call) {
  std::string path = path_from(call);
  path.resize(path.rfind('/') + 1);
  if (const size_t last = path.find_last_not_of('/'); last != kNowhere) path.resize(last + 1);
  return Value::string(std::move(path));
}

Value stem(const Call& call) {
  const std::string name = last_component(path_from(call));
  const size_t dot = name.rfind('.');
  return string_of(name.find_first_not_of('.') < dot ? name.substr(0, dot) : name);
}

}  // namespace

std::vector<Builtin> text_builtins() {
  return {
      {"str(x='')", to_string},
      {"repr(x)", [](const Call& call) { return Value::string(call[0].repr()); }},
      {"format(value, spec='')", format_one},
      {"join(list, separator=' ')", join_function},
      {"basename(path)",
       [](const Call& call) { return string_of(last_component(path_from(call))); }},
      {"dirname(path)", dirname},
      {"stem(path)", stem},
      {"format(self, *values, **named)", format_pattern},
      {"join(self, iterable)",
       [](const Call& call) { return joined(call.iterable(1), call.string(0)); }},
      {"lower(self)", [](const Call& call) { return Value::string(to_lower(call.string(0))); }},
      {"upper(self)", upper},
      {"title(self)", title},
      {"strip(self, chars=None)", [](const Call& call) { return strip(call, Side::kBoth); }},
      {"lstrip(self, chars=None)", [](const Call& call) { return strip(call, Side::kLeft); }},
      {"rstrip(self, chars=None)", [](const Call& call) { return strip(call, Side::kRight); }},
      {"startswith(self, prefix)", [](const Call& call) { return has_affix(call, Side::kLeft); }},
      {"endswith(self, suffix)", [](const Call& call) { return has_affix(call, Side::kRight); }},
      {"removeprefix(self, prefix)",
       [](const Call& call) { return remove_affix(call, Side::kLeft); }},
      {"removesuffix(self, suffix)",
       [](const Call& call) { return remove_affix(call, Side::kRight); }},
      {"zfill(self, width)", zero_fill},
      {"replace(self, old, new, count=-1)", replace},
      {"count(self, item)", count},
      {"find(self, part)", find},
      {"index(self, item)", index_of},
      {"split(self, sep=None, maxsplit=-1)", split_left},
      {"rsplit(self, sep=None, maxsplit=-1)", split_right},
      {"splitlines(self, keepends=False)", split_lines},
      {"partition(self, sep)", partition},
  };
}

}  // namespace muster::python

#include "formats/native/pasted_text.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "formats/native/nodes.h"

namespace muster::native {
namespace {

using Writing = yaml::Node::Writing;

// Where a character is unlikely to be meant, and is not just part of some prose.
enum class Suspect { kAnywhere, kAtStart, kBeforeWord, kAsSign, kAfterAscii };

struct LookAlike {
  std::string_view character;
  Suspect where;
  const char* name;
  const char* remedy;
};

constexpr const char* kTypeSpace = "type an ordinary space instead";
constexpr const char* kTypeQuote = "type ' or \" instead";
constexpr const char* kTypeHyphen = "type '-' or '--' instead";
constexpr const char* kTypeComma = "type ',' instead";

constexpr LookAlike kLookAlikes[] = {
    {"\u00A0", Suspect::kAnywhere, "a no-break space", kTypeSpace},
    {"\u202F", Suspect::kAnywhere, "a no-break space", kTypeSpace},
    {"\u2009", Suspect::kAnywhere, "a thin space", kTypeSpace},
    {"\u3000", Suspect::kAnywhere, "a full-width space", kTypeSpace},
    {"\u200B", Suspect::kAnywhere, "a zero-width space", "remove it"},
    {"\u2060", Suspect::kAnywhere, "a zero-width space", "remove it"},
    {"\uFEFF", Suspect::kAnywhere, "a zero-width space", "remove it"},
    {"\u00AD", Suspect::kAnywhere, "a soft hyphen", "remove it"},
    {"\u201C", Suspect::kAnywhere, "a curly quote", kTypeQuote},
    {"\u201D", Suspect::kAnywhere, "a curly quote", kTypeQuote},
    {"\u201E", Suspect::kAnywhere, "a curly quote", kTypeQuote},
    {"\u2018", Suspect::kAnywhere, "a curly quote", kTypeQuote},
    {"\u2019", Suspect::kBeforeWord, "a curly quote", kTypeQuote},
    {"\u2010", Suspect::kAnywhere, "a typographic hyphen", kTypeHyphen},
    {"\u2011", Suspect::kAnywhere, "a typographic hyphen", kTypeHyphen},
    {"\u2212", Suspect::kAnywhere, "a typographic minus", "type '-' instead"},
    {"\u2013", Suspect::kAsSign, "a dash", kTypeHyphen},
    {"\u2014", Suspect::kAsSign, "a dash", kTypeHyphen},
    {"\uFF0C", Suspect::kAfterAscii, "a full-width comma", kTypeComma},
    {"\u3001", Suspect::kAfterAscii, "an ideographic comma", kTypeComma},
    {"\uFF3B", Suspect::kAtStart, "a full-width bracket", "type '[' and ']' instead"},
    {"\u3010", Suspect::kAtStart, "a full-width bracket", "type '[' and ']' instead"},
};

bool is_suspect(Suspect where, std::string_view before, std::string_view after) {
  const bool starts_word = (before.empty() || is_one_of(before.back(), " \t\n=-")) &&
                           !after.empty() && !is_space(after.front());
  switch (where) {
    case Suspect::kAnywhere: return true;
    case Suspect::kAtStart: return before.empty();
    case Suspect::kBeforeWord: return starts_word;
    case Suspect::kAsSign:
      return starts_word ||
             (before.size() > 1 && before.ends_with('e') && is_digit(before[before.size() - 2]));
    case Suspect::kAfterAscii: return !before.empty() && (before.back() & 0x80) == 0;
  }
  return false;
}

// Warns of the first look-alike in `text`, which is the node's own text or as long as that.
void warn_of_look_alike(const yaml::Node& node, std::string_view text, Diagnostics& diagnostics) {
  for (size_t at = 0; at < text.size(); ++at) {
    if ((text[at] & 0x80) == 0) continue;
    for (const auto& [character, where, name, remedy] : kLookAlikes) {
      if (!text.substr(at).starts_with(character) ||
          !is_suspect(where, text.substr(0, at), text.substr(at + character.size())))
        continue;
      diagnostics
          .warning(node.span.narrowed(node.text, at, character.size()),
                   "this is {}, which is taken as part of the text", name)
          .hint(fmt::format("{}; if it is meant, put the text in quotes", remedy));
      return;
    }
  }
}

void check_pasted_values(const yaml::Node& node, Diagnostics& diagnostics) {
  if (node.writing == Writing::kPlain) warn_of_look_alike(node, node.text, diagnostics);
  for (const yaml::Node& item : node.items) check_pasted_values(item, diagnostics);
  for (const yaml::Entry& entry : node.entries) {
    check_pasted_values(entry.key, diagnostics);
    check_pasted_values(entry.value, diagnostics);
  }
}

// Lists of parameters

bool reads_as_number(std::string_view word) { return parse_number(word).has_value(); }

bool is_lone_value(std::string_view word) {
  const auto fits = [](char c) { return is_word_character(c) || is_one_of(c, "./-"); };
  return reads_as_number(word) ||
         (!word.empty() && word.front() != '-' && std::ranges::all_of(word, fits));
}

// Empty unless `text` is several values with `separator` between them.
std::vector<std::string> values_apart(std::string_view text, char separator) {
  std::vector<std::string> values;
  for (const std::string_view piece : split(text, separator)) {
    if (trim(piece).empty()) continue;
    if (!is_lone_value(trim(piece))) return {};
    values.emplace_back(trim(piece));
  }
  if (values.size() < 2) values.clear();
  return values;
}

void warn_of_one_value(const yaml::Node& node, std::string_view advice, Diagnostics& diagnostics) {
  diagnostics.warning(node.span, "this is one value, not several")
      .hint(fmt::format("{}; if one value is meant, put it in quotes", advice));
}

// "0,1" and [64 64, 128 128] are how many programs take a list, so those pass.
void check_separators(const yaml::Node& node, Diagnostics& diagnostics) {
  if (node.writing == Writing::kPlain && node.text.find(", ") != kNowhere) {
    if (const auto values = values_apart(node.text, ','); !values.empty()) {
      warn_of_one_value(node, fmt::format("a list needs brackets: [{}]", join(values, ", ")),
                        diagnostics);
    }
  }
  const bool has_number = std::ranges::any_of(
      node.items, [](const yaml::Node& item) { return reads_as_number(item.text); });
  for (const yaml::Node& item : node.items) {
    if (item.writing != Writing::kPlain) continue;
    const auto values = values_apart(item.text, item.text.find(';') != kNowhere ? ';' : ' ');
    if (!values.empty() &&
        (node.items.size() == 1 || (has_number && std::ranges::all_of(values, reads_as_number)))) {
      warn_of_one_value(item, fmt::format("a list needs commas: [{}]", join(values, ", ")),
                        diagnostics);
    }
  }
}

// Commands

// `text` with blanks in place of its quotes, comments and here-documents.
std::string bare_shell_text(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    size_t end = at;
    if (c == '\\') {
      ++at;
    } else if (c == '\'' || c == '"') {
      for (++end; end < text.size() && text[end] != c;)
        end += c == '"' && text[end] == '\\' ? 2 : 1;
    } else if (c == '#' && (at == 0 || is_space(text[at - 1]))) {
      end = text.find('\n', at);
    } else if (text.compare(at, 2, "<<") == 0) {
      end = text.size();
    }
    if (end <= at) continue;
    const size_t count = std::min(end, text.size() - 1) - at + 1;
    text.replace(at, count, count, ' ');
  }
  return text;
}

// The nth backslash of the file's lines is the nth of the value, which tells what YAML has made of
// the line end after it.
void check_continuations(const yaml::Node& node, std::string_view key, Diagnostics& diagnostics) {
  const std::string_view source =
      std::string_view(node.span.file->text).substr(node.span.offset, node.span.length);
  const std::string bare = bare_shell_text(node.text);
  const bool is_block = node.writing == Writing::kLiteral || node.writing == Writing::kFolded;
  size_t in_file = is_block ? source.find('\n') : 0;
  size_t in_row = 0;
  for (size_t at = node.text.find('\\'); at != kNowhere; at = node.text.find('\\', at + 1)) {
    in_file = source.find('\\', in_file);
    if (in_file == kNowhere) return;
    const SourceSpan place{node.span.file, node.span.offset + in_file++, 1};
    in_row = at > 0 && node.text[at - 1] == '\\' ? in_row + 1 : 1;
    const size_t line_end = source.find_first_not_of(" \t", in_file);
    const size_t next = node.text.find_first_not_of(" \t", at + 1);
    if (in_row % 2 == 0 || line_end == kNowhere || source[line_end] != '\n' || next == kNowhere)
      continue;
    if (node.text[next] != '\n') {
      diagnostics.error(place, "YAML joins these lines, so this backslash would escape a space")
          .hint(fmt::format("write '{}: |' and the command on indented lines below, or remove "
                            "the backslashes",
                            key));
      return;
    }
    if (next > at + 1 && bare[at] == '\\') {
      diagnostics.warning(place, "a blank follows this backslash, so the command ends here")
          .hint("remove the blanks at the end of the line");
    }
  }
}

// Whether the shell expects more lines, which are then indented on purpose.
bool opens_block(std::string_view line) {
  constexpr std::array<std::string_view, 5> kWords = {"do", "then", "else", "in", "&&"};
  const std::string_view word = line.substr(line.find_last_of(" ;") + 1);
  return std::ranges::count(kWords, word) > 0 || (!line.empty() && is_one_of(line.back(), "({|;"));
}

void check_folding(const yaml::Node& node, std::string_view key, Diagnostics& diagnostics) {
  const std::string bare = bare_shell_text(node.text);
  for (size_t at = bare.find('\n'); at != kNowhere; at = bare.find('\n', at + 1)) {
    const std::string_view before = std::string_view(node.text).substr(0, at);
    if (opens_block(trim(before))) return;
    const size_t next = node.text.find_first_not_of(" \t", at + 1);
    if (next == kNowhere || next == at + 1 || node.text[next] == '\n' || before.ends_with('\n') ||
        trim(before).ends_with('\\'))
      continue;
    diagnostics
        .warning(node.span.narrowed(node.text, next, node.text.size()),
                 "'>' does not join a line that is indented deeper, so this is a new command")
        .hint(fmt::format("indent all lines alike; for several commands, write '{}: |'", key));
    return;
  }
}

void check_pasted_command(const yaml::Node& node, std::string_view key, Diagnostics& diagnostics) {
  // In double quotes YAML itself takes a backslash to continue the line.
  if (node.writing == Writing::kNone || node.writing == Writing::kDoubleQuoted) return;
  check_continuations(node, key, diagnostics);
  if (node.writing == Writing::kFolded) check_folding(node, key, diagnostics);
  if (node.writing != Writing::kSingleQuoted)
    warn_of_look_alike(node, bare_shell_text(node.text), diagnostics);
}

}  // namespace

void check_pasted_text(const yaml::Node& root, Diagnostics& diagnostics) {
  for (const auto& [name, value] : root.entries) {
    const std::string key = to_lower(name.text);
    if (key == "steps") {
      for (const yaml::Entry& step : value.entries) check_pasted_text(step.value, diagnostics);
    } else if (key == "setup" || (key == "run" && value.is_scalar())) {
      for (const yaml::Node& line : one_or_many(value))
        check_pasted_command(line, key, diagnostics);
    } else {
      check_pasted_values(value, diagnostics);
    }
    if (key != "params") continue;
    for (const yaml::Entry& param : value.entries) {
      const yaml::Node* listed = find_setting(param.value, "values");
      check_separators(listed != nullptr ? *listed : param.value, diagnostics);
    }
  }
}

}  // namespace muster::native

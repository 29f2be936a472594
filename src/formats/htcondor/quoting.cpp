#include "formats/htcondor/quoting.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster::htcondor {
namespace {

constexpr const char* kNewSyntax =
    R"(put double quotes around the whole value and single ones around a word with blanks: "--name 'my run'"; inside, write "" for a double quote)";

// Removes a quoted piece from the front of `text`, and gives its inside. A doubled quote is one.
std::string take_quoted(std::string_view& text) {
  const char quote = text.front();
  std::string inside;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote && (++at == text.size() || text[at] != quote)) {
      text.remove_prefix(at);
      return inside;
    }
    inside += text[at];
  }
  throw UsageError(fmt::format("a {} quote is never closed", quote == '"' ? "double" : "single"),
                   kNewSyntax);
}

std::vector<std::string> split_new(std::string_view text) {
  const std::string inside = take_quoted(text);
  if (!trim(text).empty()) {
    throw UsageError(fmt::format("'{}' stands after the closing double quote", trim(text)),
                     kNewSyntax);
  }
  std::vector<std::string> words;
  for (std::string_view rest = trim(inside); !rest.empty(); rest = trim(rest)) {
    std::string& word = words.emplace_back();
    while (!rest.empty() && !is_space(rest.front())) {
      if (rest.front() == '\'') {
        word += take_quoted(rest);
      } else {
        word += rest.front();
        rest.remove_prefix(1);
      }
    }
  }
  return words;
}

std::vector<std::string> split_old(std::string_view text) {
  for (size_t at = text.find('"'); at != std::string_view::npos; at = text.find('"', at + 1)) {
    if (text[at - 1] != '\\')
      throw UsageError("a double quote cannot group words here", kNewSyntax);
  }
  return split_at_any(replace_all(std::string(text), "\\\"", "\""), " \t\r\n");
}

// Blanks at the end of an entry belong to its value. The first character may choose the separator.
std::vector<std::string> old_entries(std::string_view text) {
  std::vector<std::string> entries;
  for (const std::string_view line : split(text, '\n')) {
    for (std::string_view entry : split(line, text.starts_with('|') ? '|' : ';')) {
      while (!entry.empty() && is_space(entry.front())) entry.remove_prefix(1);
      if (!entry.empty()) entries.emplace_back(entry);
    }
  }
  return entries;
}

}  // namespace

std::vector<std::string> split_arguments(std::string_view text) {
  return text.starts_with('"') ? split_new(text) : split_old(text);
}

Variables split_environment(std::string_view text) {
  Variables variables;
  for (const std::string& entry : text.starts_with('"') ? split_new(text) : old_entries(text)) {
    const size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError(fmt::format("'{}' is not of the form NAME=VALUE", entry),
                       R"(write "A=1 B='two words'", or A=1;B=two words)");
    }
    std::string name = entry.substr(0, equals);
    std::erase_if(variables, [&](const auto& earlier) { return earlier.first == name; });
    variables.emplace_back(std::move(name), entry.substr(equals + 1));
  }
  return variables;
}

std::vector<std::string> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t from = 0; from < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, from), text.size());
    if (const std::string_view piece = trim(text.substr(from, end - from)); !piece.empty())
      pieces.emplace_back(piece);
    from = end + 1;
  }
  return pieces;
}

std::string_view take_word(std::string_view& text, std::string_view ends) {
  size_t size = 0;
  while (size < text.size() && !is_space(text[size]) && !is_one_of(text[size], ends)) ++size;
  const std::string_view word = text.substr(0, size);
  text = trim(text.substr(size));
  return word;
}

std::string_view without_quotes(std::string_view text) {
  const bool is_quoted = text.size() > 1 && text.front() == '"' && text.back() == '"';
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "t" || word == "yes") return true;
  if (word == "false" || word == "f" || word == "no") return false;
  const auto number = parse_number(word);
  return number && !is_letter(word.front()) ? std::optional(*number != 0) : std::nullopt;
}

}  // namespace muster::htcondor

#include "text/yaml_hints.h"

#include <optional>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster::yaml {
namespace {

constexpr size_t kLongestExample = 100;
constexpr const char* kQuoteIt = "put the whole value in single quotes";
constexpr const char* kAlignKeys =
    "indent the keys of one map alike, and put a colon and a space after each";

bool contains(std::string_view text, std::string_view piece) {
  return text.find(piece) != kNowhere;
}

// What is known about one error.
struct ErrorSite {
  const SyntaxError& error;
  std::string_view text;
  const Event& previous;

  bool says(std::string_view words) const {
    return contains(error.problem, words) || contains(error.context, words);
  }
  size_t line_start(size_t offset) const { return text.substr(0, offset).rfind('\n') + 1; }
  std::string_view rest_of_line(size_t offset) const {
    return text.substr(offset, text.find('\n', offset) - offset);
  }
  bool is_on_error_line(size_t offset) const {
    return line_start(offset) == line_start(error.offset);
  }
};

std::optional<Mistake> stray_character(const ErrorSite& site) {
  const size_t at = site.error.offset;
  const std::string_view rest = site.rest_of_line(at);
  if (site.says("tab character") || rest.starts_with('\t')) {
    return Mistake{at, 1, "YAML does not allow a tab here", "indent with spaces, not tabs"};
  }
  if (site.says("control characters")) {
    return Mistake{at, 1, "YAML does not allow this control character",
                   R"(remove it, or write it as an escape in double quotes, as in "\e")"};
  }
  const size_t line = site.line_start(site.says("simple key") ? site.error.context_offset : at);
  if (site.text.starts_with("```") || site.rest_of_line(line).starts_with("```")) {
    return Mistake{site.text.starts_with("```") ? 0 : line, 3, "this is a Markdown code fence",
                   "remove the lines that start with ```"};
  }
  return std::nullopt;
}

std::optional<Mistake> bad_quotes(const ErrorSite& site) {
  const Event& previous = site.previous;
  const char* const close_it = "close it; within single quotes, write '' for an apostrophe";
  if (site.says("while parsing a quoted scalar")) {
    return Mistake{site.text.rfind('\\', site.error.offset), 2,
                   "in double quotes a backslash starts an escape, and this is not a valid one",
                   R"(use single quotes, which keep backslashes as they are: 'loss=(\S+)')"};
  }
  if (site.says("while scanning a quoted scalar")) {
    return Mistake{site.error.context_offset, 1, "this quote is never closed", close_it};
  }
  const bool is_quoted = previous.writing == Node::Writing::kSingleQuoted ||
                         previous.writing == Node::Writing::kDoubleQuoted;
  if (!is_quoted || !site.is_on_error_line(previous.end)) return std::nullopt;
  if (!site.is_on_error_line(previous.begin)) {
    return Mistake{previous.begin, 1, "this quote is not closed on its line", close_it};
  }
  const std::string_view after = trim(site.rest_of_line(previous.end));
  if (after.empty() || contains(",]}", after.substr(0, 1))) return std::nullopt;
  return Mistake{site.error.offset, 1, "the value goes on after its closing quote",
                 site.says("flow") ? "put a comma between items, or quote the whole value"
                                   : advise_quotes(site.rest_of_line(previous.begin))};
}

std::optional<Mistake> missing_quotes(const ErrorSite& site) {
  const Event& previous = site.previous;
  const size_t at = site.error.offset;
  if (site.says("mapping values are not allowed") && previous.kind == Event::Kind::kScalar &&
      site.is_on_error_line(previous.begin)) {
    return Mistake{at, 1, "a value with ': ' in it, or ':' at its end, needs quotes",
                   advise_quotes(site.rest_of_line(previous.begin))};
  }
  if (site.says("cannot start any token") || site.says("scanning an a") || site.says(" tag") ||
      site.says("comment or line break") || site.says("entries are not allowed") ||
      site.says("keys are not allowed")) {
    const size_t start = site.error.context.empty() ? at : site.error.context_offset;
    return Mistake{
        start, 1,
        fmt::format("a value that starts with '{}' needs quotes", site.text.substr(start, 1)),
        kQuoteIt};
  }
  if (previous.kind == Event::Kind::kEnd && site.is_on_error_line(previous.end) &&
      !site.says("flow")) {
    return Mistake{at, 1, "the value goes on after its closing bracket",
                   fmt::format("if it is text, such as a pattern or a command, {}", kQuoteIt)};
  }
  return std::nullopt;
}

// Finds look-alikes of the colon and the space, which word processors and input methods produce.
std::optional<Mistake> look_alike(const ErrorSite& site) {
  const size_t culprit = site.says("simple key")       ? site.error.context_offset
                         : site.says("mapping values") ? site.previous.begin
                                                       : site.error.offset;
  const size_t start = site.line_start(culprit);
  const std::string_view line = site.rest_of_line(start);
  if (const size_t found = line.find("\u00A0"); found != kNowhere) {
    return Mistake{start + found, 2, "this is a no-break space", "type an ordinary space instead"};
  }
  if (const size_t found = line.find("\uFF1A"); found != kNowhere) {
    return Mistake{start + found, 3, "this is a full-width colon", "type ':' and a space instead"};
  }
  return std::nullopt;
}

std::optional<Mistake> bad_structure(const ErrorSite& site) {
  const SyntaxError& error = site.error;
  if (site.says("could not find expected ':'")) {
    return Mistake{error.context_offset, site.rest_of_line(error.context_offset).size(),
                   "this line has no key",
                   "put a colon and a space after a key; indent a line that continues a value"};
  }
  if (site.says("flow sequence") || site.says("flow mapping")) {
    return Mistake{error.context_offset, 1,
                   fmt::format("this '{}' is not closed, or a comma is missing inside it",
                               site.text.substr(error.context_offset, 1)),
                   "within brackets, quote any value that has one of , [ ] { } in it"};
  }
  if (site.says("node content")) {
    return Mistake{error.offset, 1, "a value is missing here",
                   "look for a comma too many, or a bracket that is not closed"};
  }
  if (site.says("mapping values")) {
    return Mistake{error.offset, 1, "this key runs on from the value on the line above",
                   kAlignKeys};
  }
  if (site.says("while parsing a block") || site.says("<document start>")) {
    return Mistake{error.offset, 1, "this does not line up with the lines above", kAlignKeys};
  }
  return std::nullopt;
}

}  // namespace

Mistake explain(const SyntaxError& error, std::string_view text, const Event& previous) {
  const ErrorSite site{error, text, previous};
  for (const auto cause :
       {stray_character, bad_quotes, missing_quotes, look_alike, bad_structure}) {
    if (std::optional<Mistake> mistake = cause(site)) return std::move(*mistake);
  }
  return {error.offset, 1, fmt::format("this is not valid YAML: {}", error.problem),
          fmt::format("if this is part of a value, {}", kQuoteIt)};
}

std::string advise_quotes(std::string_view value) {
  value = trim(value);
  if (value.size() > kLongestExample || contains(value, "\n")) {
    return fmt::format("{}, or write '|' and the value on indented lines below", kQuoteIt);
  }
  if (contains(value, "'") && value.find_first_of("\"\\") == kNowhere) {
    return fmt::format("put it in quotes: \"{}\"", value);
  }
  return fmt::format("put it in quotes: '{}'", replace_all(std::string(value), "'", "''"));
}

}  // namespace muster::yaml

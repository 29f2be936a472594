#include "text/yaml_hints.h"

#include <algorithm>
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
struct Scene {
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

std::optional<Mistake> stray_character(const Scene& scene) {
  const size_t at = scene.error.offset;
  const std::string_view rest = scene.rest_of_line(at);
  if (scene.says("tab character") || rest.starts_with('\t')) {
    return Mistake{at, 1, "YAML does not allow a tab here", "indent with spaces, not tabs"};
  }
  if (scene.says("control characters")) {
    return Mistake{at, 1, "YAML does not allow this control character",
                   R"(remove it, or write it as an escape in double quotes, as in "\e")"};
  }
  const size_t line = scene.line_start(scene.says("simple key") ? scene.error.context_offset : at);
  if (scene.text.starts_with("```") || scene.rest_of_line(line).starts_with("```")) {
    return Mistake{scene.text.starts_with("```") ? 0 : line, 3, "this is a Markdown code fence",
                   "remove the lines that start with ```"};
  }
  return std::nullopt;
}

std::optional<Mistake> bad_quotes(const Scene& scene) {
  const Event& previous = scene.previous;
  const char* const close_it = "close it; within single quotes, write '' for an apostrophe";
  if (scene.says("while parsing a quoted scalar")) {
    return Mistake{scene.text.rfind('\\', scene.error.offset), 2,
                   "in double quotes a backslash starts an escape, and this is not a valid one",
                   R"(use single quotes, which keep backslashes as they are: 'loss=(\S+)')"};
  }
  if (scene.says("while scanning a quoted scalar")) {
    return Mistake{scene.error.context_offset, 1, "this quote is never closed", close_it};
  }
  if (previous.style != Event::Style::kQuoted || !scene.is_on_error_line(previous.end)) {
    return std::nullopt;
  }
  if (!scene.is_on_error_line(previous.begin)) {
    return Mistake{previous.begin, 1, "this quote is not closed on its line", close_it};
  }
  const std::string_view after = trim(scene.rest_of_line(previous.end));
  if (after.empty() || contains(",]}", after.substr(0, 1))) return std::nullopt;
  return Mistake{scene.error.offset, 1, "the value goes on after its closing quote",
                 scene.says("flow") ? "put a comma between items, or quote the whole value"
                                    : advise_quotes(scene.rest_of_line(previous.begin))};
}

std::optional<Mistake> missing_quotes(const Scene& scene) {
  const Event& previous = scene.previous;
  const size_t at = scene.error.offset;
  if (scene.says("mapping values are not allowed") && previous.kind == Event::Kind::kScalar &&
      scene.is_on_error_line(previous.begin)) {
    return Mistake{at, 1, "a value with ': ' in it, or ':' at its end, needs quotes",
                   advise_quotes(scene.rest_of_line(previous.begin))};
  }
  if (scene.says("cannot start any token") || scene.says("scanning an a") || scene.says(" tag") ||
      scene.says("comment or line break") || scene.says("entries are not allowed") ||
      scene.says("keys are not allowed")) {
    const size_t start = scene.error.context.empty() ? at : scene.error.context_offset;
    return Mistake{
        start, 1,
        fmt::format("a value that starts with '{}' needs quotes", scene.text.substr(start, 1)),
        kQuoteIt};
  }
  if (previous.kind == Event::Kind::kEnd && scene.is_on_error_line(previous.end) &&
      !scene.says("flow")) {
    return Mistake{at, 1, "the value goes on after its closing bracket",
                   fmt::format("if it is text, such as a pattern or a command, {}", kQuoteIt)};
  }
  return std::nullopt;
}

// Finds look-alikes of the colon and the space, which word processors and input methods produce.
std::optional<Mistake> look_alike(const Scene& scene) {
  const size_t culprit = scene.says("simple key")       ? scene.error.context_offset
                         : scene.says("mapping values") ? scene.previous.begin
                                                        : scene.error.offset;
  const size_t start = scene.line_start(culprit);
  const std::string_view line = scene.rest_of_line(start);
  if (const size_t found = line.find("\u00A0"); found != kNowhere) {
    return Mistake{start + found, 2, "this is a no-break space", "type an ordinary space instead"};
  }
  if (const size_t found = line.find("\uFF1A"); found != kNowhere) {
    return Mistake{start + found, 3, "this is a full-width colon", "type ':' and a space instead"};
  }
  return std::nullopt;
}

std::optional<Mistake> bad_structure(const Scene& scene) {
  const SyntaxError& error = scene.error;
  if (scene.says("could not find expected ':'")) {
    return Mistake{error.context_offset, scene.rest_of_line(error.context_offset).size(),
                   "this line has no key",
                   "put a colon and a space after a key; indent a line that continues a value"};
  }
  if (scene.says("flow sequence") || scene.says("flow mapping")) {
    return Mistake{error.context_offset, 1,
                   fmt::format("this '{}' is not closed, or a comma is missing inside it",
                               scene.text.substr(error.context_offset, 1)),
                   "within brackets, quote any value that has one of , [ ] { } in it"};
  }
  if (scene.says("node content")) {
    return Mistake{error.offset, 1, "a value is missing here",
                   "look for a comma too many, or a bracket that is not closed"};
  }
  if (scene.says("mapping values")) {
    return Mistake{error.offset, 1, "this key runs on from the value on the line above",
                   kAlignKeys};
  }
  if (scene.says("while parsing a block") || scene.says("<document start>")) {
    return Mistake{error.offset, 1, "this does not line up with the lines above", kAlignKeys};
  }
  return std::nullopt;
}

}  // namespace

Mistake explain(const SyntaxError& error, std::string_view text, const Event& previous) {
  const Scene scene{error, text, previous};
  for (const auto cause :
       {stray_character, bad_quotes, missing_quotes, look_alike, bad_structure}) {
    if (std::optional<Mistake> mistake = cause(scene)) return std::move(*mistake);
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

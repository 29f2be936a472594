#include "text/python/template.h"

#include <algorithm>

#include <fmt/core.h>

#include "text/python/evaluator.h"
#include "text/python/lexer.h"
#include "text/python/parser.h"
#include "text/python/resolver.h"

namespace muster::python {
namespace {

constexpr std::string_view kOpen = "{{";
constexpr std::string_view kClose = "}}";

// The tokens of the hole that opens at `offset`. The last stands for its closing braces.
std::vector<Token> tokenize_hole(std::string_view text, size_t offset) {
  const size_t inside = offset + kOpen.size();
  // Without any closing braces, a complaint about the text that follows would only mislead.
  std::vector<Token> tokens;
  if (text.find(kClose, inside) != std::string_view::npos) {
    tokens = tokenize(text, inside, Context::kHole);
  }
  if (tokens.empty() || tokens.back().text != kClose) {
    fail_at({offset, kOpen.size()}, "this '{{' is never closed",
            "end the hole with '}}', or write {{ '{{' }} for literal braces");
  }
  if (tokens.size() == 1) {
    fail_at({offset, tokens.back().place().end() - offset}, "this hole is empty",
            "put a name or an expression in it, or write {{ '{{' }} for literal braces");
  }
  return tokens;
}

// If `tokens` are exactly raw(...), leaves only the argument and says so.
bool unwrap_raw(std::vector<Token>& tokens) {
  if (tokens[0].text != "raw" || tokens[1].text != "(") return false;
  size_t depth = 0;
  bool has_comma = false;
  bool is_generator = false;  // A generator's variables may have commas between them.
  const auto closer = std::find_if(tokens.begin() + 1, tokens.end(), [&](const Token& token) {
    if (token.text == "(" || token.text == "[" || token.text == "{") ++depth;
    if (token.text == ")" || token.text == "]" || token.text == "}") --depth;
    has_comma = has_comma || (depth == 1 && token.text == ",");
    is_generator = is_generator || (depth == 1 && token.text == "for");
    return depth == 0;
  });
  if (closer != tokens.end() - 2) return false;
  if (closer == tokens.begin() + 2 || (has_comma && !is_generator)) {
    fail_at({tokens[0].offset, closer->place().end() - tokens[0].offset},
            "raw() takes one argument", "as in {{ raw(flags) }}");
  }
  tokens.erase(tokens.begin());  // The parentheses do no harm.
  return true;
}

}  // namespace

Template Template::parse(std::string_view text) {
  Template result;
  for (size_t at = 0; at < text.size(); at += result.parts_.back().text.size()) {
    const size_t hole = std::min(text.find(kOpen, at), text.size());
    if (hole > at) {
      result.parts_.push_back({.text = std::string(text.substr(at, hole - at)), .offset = at});
      continue;
    }
    std::vector<Token> tokens = tokenize_hole(text, at);
    const bool raw = unwrap_raw(tokens);
    result.parts_.push_back({.text = std::string(text.substr(at, tokens.back().place().end() - at)),
                             .expression = Expression(resolve(parse_tokens(text, tokens))),
                             .raw = raw,
                             .offset = at});
  }
  return result;
}

bool Template::is_constant() const {
  return std::ranges::none_of(parts_, [](const Part& part) { return part.expression.has_value(); });
}

std::vector<Reference> Template::references() const {
  std::vector<Reference> all;
  for (const Part& part : parts_) {
    if (!part.expression) continue;
    const std::vector<Reference>& some = part.expression->references();
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

Value Template::evaluate(const Scope& scope) const {
  if (parts_.size() == 1 && parts_[0].expression) return parts_[0].expression->evaluate(scope);
  return Value::string(render(scope));
}

std::string Template::render(const Scope& scope) const {
  Budget budget;  // Shared by all holes, so that many holes cannot multiply the limits.
  std::string out;
  for (const Part& part : parts_) {
    if (!part.expression) {
      out += part.text;
      continue;
    }
    const Place place{part.offset, part.text.size()};
    const Value value = evaluate_syntax(*part.expression->syntax_, scope, budget);
    if (value.is_sequence()) {
      fail_at(place, fmt::format("{} cannot be part of a text", value.type_name()),
              "join its items, as in {{ join(values, ',') }}");
    }
    with_error_place(place, [&] {
      budget.read(value);
      out += value.text();
      check_text_length(out.size());
    });
  }
  return out;
}

}  // namespace muster::python

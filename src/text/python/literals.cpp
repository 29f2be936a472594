#include "text/python/literals.h"

#include <utility>

#include <fmt/core.h>

#include "text/python/builtins.h"
#include "text/python/numerals.h"
#include "text/python/parser.h"

namespace muster::python {
namespace {

// A kFString in the making, where neighbouring text is gathered into one constant.
struct Pieces {
  Node node{.kind = Node::Kind::kFString};
  std::string text;

  void add_field(Node field) {
    flush(field.place);
    node.adopt(std::move(field));
  }

  Node finish(Place place) {
    if (node.children.empty()) return Node::literal(Value::string(std::move(text)), place);
    flush(place);
    node.place = place;
    return std::move(node);
  }

  void flush(Place place) {
    if (!text.empty()) node.adopt(Node::literal(Value::string(std::exchange(text, {})), place));
  }
};

// Reads what stands between the quotes of one literal.
class StringReader {
 public:
  StringReader(std::string_view source, const StringLiteral& literal)
      : source_(source.substr(0, literal.body.end())),
        literal_(literal),
        at_(literal.body.offset) {}

  void read_into(Pieces& pieces) {
    while (at_ < source_.size()) {
      if (!literal_.formatted || (!at("{") && !at("}"))) {
        read_character(pieces.text);
      } else if (accept("{{") || accept("}}")) {
        pieces.text += source_[at_ - 1];
      } else if (at("{")) {
        read_field(pieces, /*nested=*/false);
      } else {
        fail_at({at_, 1}, "this '}' closes nothing", "in an f-string, write '}}' for a brace");
      }
    }
  }

 private:
  bool at(std::string_view text) const { return source_.substr(at_).starts_with(text); }

  bool accept(std::string_view text) {
    if (!at(text)) return false;
    at_ += text.size();
    return true;
  }

  void read_character(std::string& out) {
    if (at("\\") && !literal_.raw) {
      at_ = decode_escape(source_, at_, out);
    } else {
      out += source_[at_++];
    }
  }

  // {value=!r:format}
  void read_field(Pieces& pieces, bool nested) {
    const size_t begin = at_++;
    const std::vector<Token> tokens = tokenize(source_, at_, Context::kField);
    at_ = tokens.back().offset;
    if (at_ == source_.size()) fail_unclosed(begin);
    Node value = parse_tokens(source_, tokens);

    const bool labelled = accept("=");
    if (labelled) {
      while (at(" ")) ++at_;
      pieces.text += source_.substr(begin + 1, at_ - begin - 1);
    }
    if (accept("!s")) {
      value = wrapped("str", std::move(value));
    } else if (accept("!r") || (labelled && at("}"))) {
      value = wrapped("repr", std::move(value));
    }
    Node format = read_format(nested);
    if (!accept("}")) fail_unclosed(begin);

    Node field{.kind = Node::Kind::kField, .place = {begin, at_ - begin}};
    field.adopt(std::move(value));
    field.adopt(std::move(format));
    pieces.add_field(std::move(field));
  }

  Node read_format(bool nested) {
    const size_t begin = at_;
    Pieces format;
    if (accept(":")) {
      while (at_ < source_.size() && !at("}")) {
        if (!at("{")) {
          read_character(format.text);
        } else if (nested) {
          fail_at({at_, 1}, "the fields of this f-string are nested too deeply");
        } else {
          read_field(format, /*nested=*/true);
        }
      }
    }
    return format.finish({begin, at_ - begin});
  }

  static Node wrapped(std::string_view function, Node argument) {
    Node call{
        .kind = Node::Kind::kCall, .place = argument.place, .builtin = &function_named(function)};
    call.adopt(std::move(argument));
    return call;
  }

  [[noreturn]] static void fail_unclosed(size_t offset) {
    fail_at({offset, 1}, "this field of the f-string is never closed",
            "fields look like {x}, {x!r} or {x:.3f}, and use the other kind of quotes inside");
  }

  std::string_view source_;  // Ends where the literal's body does.
  StringLiteral literal_;
  size_t at_;
};

}  // namespace

Node parse_number_literal(const Token& token) {
  const Place place = token.place();
  if (const auto whole = with_error_place(place, [&] { return read_integer(token.text, 0); })) {
    return Node::literal(Value::integer(*whole), place);
  }
  const bool is_float = token.text.find_first_of(".eE") != std::string_view::npos;
  const std::optional<double> real = read_float(token.text);
  if (real && is_float) return Node::literal(Value::real(*real), place);
  fail_at(place, fmt::format("'{}' is not a number", excerpt(token.text)),
          real ? "leave out the leading zeros, or put it in quotes" : "");
}

Node parse_string_literals(std::string_view source, TokenReader& tokens) {
  const size_t begin = tokens.peek().offset;
  Pieces pieces;
  while (tokens.peek().kind == Token::Kind::kString) {
    StringReader(source, dissect_string(tokens.take())).read_into(pieces);
  }
  return pieces.finish(tokens.since(begin));
}

}  // namespace muster::python

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/htcondor/classad/expression.h"

namespace muster::classad {
namespace {

using Kind = Node::Kind;

constexpr int kDeepestNesting = 100;
constexpr int kGreatestHeight = 1000;

struct Operator {
  std::string_view written;
  int precedence;
  std::string_view meaning = written;
};

// An operator comes before any other that is a prefix of it.
constexpr std::array<Operator, 23> kOperators = {{
    {"||", 1},          {"&&", 2},        {"|", 3},  {"^", 4},   {"&", 5},  {"=?=", 6},
    {"=!=", 6},         {"==", 6},        {"!=", 6}, {">>>", 8}, {">>", 8}, {"<<", 8},
    {"isnt", 6, "=!="}, {"is", 6, "=?="}, {"<=", 7}, {">=", 7},  {"<", 7},  {">", 7},
    {"+", 9},           {"-", 9},         {"*", 10}, {"/", 10},  {"%", 10},
}};

char unescaped(char c) {
  constexpr std::string_view kLetters = "abfnrtv";
  const size_t place = kLetters.find(c);
  return place == std::string_view::npos ? c : "\a\b\f\n\r\t\v"[place];
}

class Parser {
 public:
  Parser(std::string_view text, Escapes escapes)
      : source_(std::make_shared<const std::string>(text)), text_(*source_), escapes_(escapes) {}

  Expression whole() {
    Expression expression = choice();
    if (start() < text_.size()) fail("an operator");
    return expression;
  }

 private:
  // Passes over blanks, and gives the place of the next token.
  size_t start() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_;
  }

  std::string_view next_word() {
    size_t end = start();
    while (end < text_.size() && is_word_character(text_[end])) ++end;
    return text_.substr(at_, end - at_);
  }

  bool is_next(std::string_view token) {
    return is_letter(token.front()) ? is_same_name(next_word(), token)
                                    : text_.substr(start()).starts_with(token);
  }

  void advance(size_t count) { end_ = at_ += count; }

  bool take(std::string_view token) {
    if (!is_next(token)) return false;
    advance(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  [[noreturn]] void fail(std::string_view expected) {
    if (start() == text_.size()) {
      throw TextError(fmt::format("the expression ends where {} should follow", expected), "", at_);
    }
    const std::string_view found = next_word().empty() ? text_.substr(at_, 1) : next_word();
    std::string hint;
    if (is_same_name(found, "and") || is_same_name(found, "or")) {
      hint = "write && for 'and', and || for 'or'";
    } else if (found == "=") {
      hint = "write == to compare";
    } else if (found == "#") {
      hint = "a comment needs a line of its own";
    } else if (is_letter(found.front()) && at_ > 0 && is_digit(text_[at_ - 1])) {
      hint = "a number in an expression has no unit; memory is counted in MiB";
    } else if (is_letter(found.front())) {
      hint = "text needs double quotes around it";
    }
    throw TextError(fmt::format("the expression has '{}' where {} should be", found, expected),
                    hint, at_, found.size());
  }

  Expression finish(Node node, size_t from) {
    for (const Expression& operand : node.operands) {
      node.height = std::max(node.height, operand->height + 1);
    }
    if (node.height > kGreatestHeight) {
      throw TextError(fmt::format("the expression chains over {} operators", kGreatestHeight),
                      "member() and regexp() test many values at once", from);
    }
    node.source = source_;
    node.offset = from;
    node.length = end_ - from;
    return std::make_shared<const Node>(std::move(node));
  }

  template <typename Parse>
  Expression nested(const Parse& parse_inner) {
    if (++depth_ > kDeepestNesting) throw TextError("the expression is nested too deeply", "", at_);
    Expression inner = parse_inner();
    --depth_;
    return inner;
  }

  Expression choice() {
    return nested([&] {
      const size_t from = start();
      Expression condition = binary(1);
      if (!take("?")) return condition;
      if (take(":"))
        return finish({.kind = Kind::kFallback, .operands = {condition, choice()}}, from);
      Expression chosen = choice();
      expect(":");
      return finish({.kind = Kind::kChoice, .operands = {condition, chosen, choice()}}, from);
    });
  }

  Expression binary(int least_precedence) {
    const size_t from = start();
    Expression left = unary();
    while (start() < text_.size()) {
      const auto* found =
          std::ranges::find_if(kOperators, [&](const Operator& op) { return is_next(op.written); });
      if (found == kOperators.end() || found->precedence < least_precedence) break;
      advance(found->written.size());
      Expression right = binary(found->precedence + 1);
      left = finish(
          {.kind = Kind::kBinary, .name = std::string(found->meaning), .operands = {left, right}},
          from);
    }
    return left;
  }

  Expression unary() {
    const size_t from = start();
    for (const char* sign : {"!", "-", "+", "~"}) {
      if (!take(sign)) continue;
      Expression operand = nested([&] { return unary(); });
      return finish({.kind = Kind::kUnary, .name = sign, .operands = {operand}}, from);
    }
    return postfix();
  }

  Expression postfix() {
    const size_t from = start();
    for (Expression node = primary();;) {
      Node outer{.kind = Kind::kSubscript, .operands = {node}};
      if (take("[")) {
        outer.operands.push_back(choice());
        expect("]");
      } else if (take(".")) {
        outer.operands.push_back(constant(Value::string(name())));
      } else if (take("?:")) {
        outer.kind = Kind::kFallback;
        outer.operands.push_back(nested([&] { return unary(); }));
      } else {
        return node;
      }
      node = finish(std::move(outer), from);
    }
  }

  Expression primary() {
    const size_t from = start();
    const std::string_view rest = text_.substr(from);
    if (take("(")) {
      Expression inner = choice();
      expect(")");
      return finish({.kind = Kind::kGroup, .operands = {inner}}, from);
    }
    if (take("{")) return finish({.kind = Kind::kList, .operands = items_until("}")}, from);
    if (take("[")) return finish({.value = record()}, from);
    if (rest.starts_with('"')) return finish({.value = Value::string(strings())}, from);
    const size_t first_digit = rest.starts_with('.') ? 1 : 0;
    if (rest.size() > first_digit && is_digit(rest[first_digit])) {
      return finish({.value = number()}, from);
    }
    if (take("true")) return finish({.value = Value::boolean(true)}, from);
    if (take("false")) return finish({.value = Value::boolean(false)}, from);
    if (take("undefined")) return finish({}, from);
    if (take("error")) return finish({.value = Value::error()}, from);
    return finish(attribute_or_call(), from);
  }

  Node attribute_or_call() {
    Node node{.kind = Kind::kAttribute, .name = name()};
    const bool is_my = is_same_name(node.name, "my");
    if (take("(")) {
      node.kind = Kind::kCall;
      node.operands = items_until(")");
    } else if ((is_my || is_same_name(node.name, "target")) && take(".")) {
      node.scope = is_my ? Node::Scope::kMy : Node::Scope::kTarget;
      node.name = name();
    }
    return node;
  }

  std::string name() {
    if (is_next("'")) return quoted('\'');
    const std::string_view word = next_word();
    if (!is_identifier(word)) fail("a value");
    advance(word.size());
    return std::string(word);
  }

  std::vector<Expression> items_until(std::string_view closer) {
    std::vector<Expression> items;
    while (!take(closer)) {
      if (!items.empty() && !take(",")) fail(fmt::format("',' or '{}'", closer));
      items.push_back(choice());
    }
    return items;
  }

  Value record() {
    auto ad = std::make_shared<Ad>();
    while (!take("]")) {
      const std::string attribute = name();
      expect("=");
      ad->set(attribute, choice());
      if (!is_next("]")) expect(";");
    }
    return Value::record(std::move(ad));
  }

  Value number() {
    const auto digits_from = [&](size_t from) {
      return std::min(text_.find_first_not_of("0123456789", from), text_.size());
    };
    const auto has = [&](size_t place, std::string_view any_of) {
      return place < text_.size() && is_one_of(text_[place], any_of);
    };
    const size_t whole_end = digits_from(at_);
    size_t end = has(whole_end, ".") ? digits_from(whole_end + 1) : whole_end;
    if (const size_t exponent = end + (has(end + 1, "+-") ? 2 : 1);
        has(end, "eE") && has(exponent, "0123456789")) {
      end = digits_from(exponent);
    }
    const std::string_view written = text_.substr(at_, end - at_);
    advance(written.size());
    if (const auto whole_number = parse_integer(written)) return Value::integer(*whole_number);
    const auto fraction = parse_number(written);
    return fraction ? Value::real(*fraction) : Value::error();
  }

  std::string strings() {
    std::string characters;
    while (is_next("\"")) characters += quoted('"');
    return characters;
  }

  std::string quoted(char quote) {
    const size_t from = at_;
    std::string characters;
    for (++at_; at_ < text_.size() && text_[at_] != quote; ++at_) {
      const std::string_view rest = text_.substr(at_ + 1);
      // A backslash before the last quote escapes nothing, so "C:\dir\" is a whole string.
      const bool escapes = escapes_ == Escapes::kAll
                               ? !rest.empty()
                               : rest.starts_with(quote) && trim(rest).size() > 1;
      characters += text_[at_] == '\\' && escapes ? unescaped(text_[++at_]) : text_[at_];
    }
    if (at_ == text_.size()) throw TextError("this quote is never closed", "", from);
    advance(1);
    return characters;
  }

  std::shared_ptr<const std::string> source_;
  std::string_view text_;
  Escapes escapes_;
  size_t at_ = 0;
  size_t end_ = 0;  // Of the last token that was taken.
  int depth_ = 0;
};

}  // namespace

Expression parse(std::string_view text, Escapes escapes) { return Parser(text, escapes).whole(); }

}  // namespace muster::classad

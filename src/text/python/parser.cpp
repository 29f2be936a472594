#include "text/python/parser.h"

#include <array>
#include <limits>
#include <numbers>
#include <optional>

#include <fmt/core.h>

#include "text/python/builtins.h"
#include "text/python/literals.h"
#include "text/python/token_reader.h"

namespace muster::python {
namespace {

using Kind = Node::Kind;

// Precedence, from the loosest binding to the tightest.
enum class Level {
  kOr,
  kAnd,
  kNot,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kSign
};

Level tighter_than(Level level) { return static_cast<Level>(static_cast<int>(level) + 1); }

struct Infix {
  Operator op;
  Level level;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {Operator::kOr, Level::kOr},
    {Operator::kAnd, Level::kAnd},
    {Operator::kEqual, Level::kComparison},
    {Operator::kNotEqual, Level::kComparison},
    {Operator::kLess, Level::kComparison},
    {Operator::kLessOrEqual, Level::kComparison},
    {Operator::kGreater, Level::kComparison},
    {Operator::kGreaterOrEqual, Level::kComparison},
    {Operator::kIn, Level::kComparison},
    {Operator::kIs, Level::kComparison},
    {Operator::kBitOr, Level::kBitOr},
    {Operator::kBitXor, Level::kBitXor},
    {Operator::kBitAnd, Level::kBitAnd},
    {Operator::kShiftLeft, Level::kShift},
    {Operator::kShiftRight, Level::kShift},
    {Operator::kAdd, Level::kSum},
    {Operator::kSubtract, Level::kSum},
    {Operator::kMultiply, Level::kProduct},
    {Operator::kDivide, Level::kProduct},
    {Operator::kFloorDivide, Level::kProduct},
    {Operator::kModulo, Level::kProduct},
});

std::optional<Value> constant_named(std::string_view name) {
  if (name == "None") return Value();
  if (name == "True" || name == "true") return Value::boolean(true);
  if (name == "False" || name == "false") return Value::boolean(false);
  if (name == "math.pi") return Value::real(std::numbers::pi);
  if (name == "math.e") return Value::real(std::numbers::e);
  if (name == "math.inf") return Value::real(std::numeric_limits<double>::infinity());
  return std::nullopt;
}

Node word_node(const Token& word) {
  return Node::literal(Value::string(std::string(word.text)), word.place());
}

Node name_node(const Token& word) {
  Node name{.kind = Kind::kName, .place = word.place(), .name = std::string(word.text)};
  name.adopt(word_node(word));
  return name;
}

// Counts one level of the parser's recursion while it lives.
class DepthGuard {
 public:
  DepthGuard(size_t& depth, Place place) : depth_(depth) {
    if (++depth_ > kDeepestNesting) fail_too_deep(place);
  }
  DepthGuard(const DepthGuard&) = delete;
  DepthGuard& operator=(const DepthGuard&) = delete;
  ~DepthGuard() { --depth_; }

 private:
  size_t& depth_;
};

// Each method takes the construct that it is named after.
class Parser {
 public:
  Parser(std::string_view source, std::span<const Token> tokens)
      : source_(source), tokens_(tokens) {}

  Node whole() {
    const size_t begin = here();
    Node root = tuple_after(expression(), begin);
    if (!tokens_.at_end()) tokens_.fail_expected("an operator");
    return root;
  }

 private:
  size_t here() const { return tokens_.peek().offset; }
  DepthGuard enter_level() { return {depth_, tokens_.peek().place()}; }
  bool at_closer() const {
    return tokens_.at_end() || tokens_.at(")") || tokens_.at("]") || tokens_.at("}");
  }

  // Takes the comma after an item, and tells whether another item follows.
  bool more_items() { return tokens_.accept(",") && !at_closer(); }

  // A node that reaches from `begin` to the last token taken.
  template <typename... Children>
  Node make(Kind kind, size_t begin, Children... children) {
    Node node{.kind = kind, .place = tokens_.since(begin)};
    (node.adopt(std::move(children)), ...);
    return node;
  }

  Node close(Node node, std::string_view bracket) {
    tokens_.expect(bracket);
    node.place = tokens_.since(node.place.offset);
    return node;
  }

  // Operators

  // `first` itself, unless a comma follows.
  Node tuple_after(Node first, size_t begin) {
    if (!tokens_.at(",")) return first;
    Node tuple = make(Kind::kTuple, begin, std::move(first));
    while (more_items()) tuple.adopt(expression());
    tuple.place = tokens_.since(begin);
    return tuple;
  }

  Node expression() {
    const DepthGuard guard = enter_level();
    const size_t begin = here();
    Node value = operation(Level::kOr);
    if (!tokens_.accept("if")) return value;
    Node condition = operation(Level::kOr);
    tokens_.expect("else");
    Node otherwise = expression();
    return make(Kind::kConditional, begin, std::move(value), std::move(condition),
                std::move(otherwise));
  }

  std::optional<Infix> next_infix() const {
    if (tokens_.at("not") && tokens_.at("in", 1))
      return Infix{Operator::kNotIn, Level::kComparison};
    if (tokens_.at("is") && tokens_.at("not", 1))
      return Infix{Operator::kIsNot, Level::kComparison};
    for (const Infix& infix : kInfixes) {
      if (tokens_.at(symbol_of(infix.op))) return infix;
    }
    return std::nullopt;
  }

  Node::Operation take_operator(Operator op) {
    const size_t begin = tokens_.take().offset;
    if (op == Operator::kNotIn || op == Operator::kIsNot) tokens_.take();
    return {op, tokens_.since(begin)};
  }

  // Operands with operators that bind at least as tightly as `loosest`.
  Node operation(Level loosest) {
    const size_t begin = here();
    Node left = prefixed(loosest);
    for (auto infix = next_infix(); infix && infix->level >= loosest;) {
      const Level level = infix->level;
      const Kind kind = level < Level::kNot           ? Kind::kLogic
                        : level == Level::kComparison ? Kind::kComparison
                                                      : Kind::kArithmetic;
      Node chain = make(kind, begin, std::move(left));
      for (; infix && infix->level == level; infix = next_infix()) {
        const DepthGuard guard = enter_level();
        chain.operations.push_back(take_operator(infix->op));
        chain.adopt(operation(tighter_than(level)));
      }
      chain.place = tokens_.since(begin);
      left = std::move(chain);
    }
    return left;
  }

  Node prefixed(Level loosest) {
    for (const Operator op :
         {Operator::kNot, Operator::kSubtract, Operator::kAdd, Operator::kInvert}) {
      const Level level = op == Operator::kNot ? Level::kNot : Level::kSign;
      if (level < loosest || !tokens_.at(symbol_of(op))) continue;
      const DepthGuard guard = enter_level();
      const Node::Operation prefix = take_operator(op);
      Node node = make(Kind::kPrefix, prefix.place.offset, operation(level));
      node.operations.push_back(prefix);
      return node;
    }
    return power();
  }

  Node power() {
    const size_t begin = here();
    Node base = atom();
    while (tokens_.at(".") || tokens_.at("[")) {
      base = tokens_.at(".") ? member(std::move(base), begin) : subscript(std::move(base), begin);
    }
    if (!tokens_.at("**")) return base;
    const DepthGuard guard = enter_level();
    const Node::Operation stars = take_operator(Operator::kPower);
    Node node = make(Kind::kArithmetic, begin, std::move(base), prefixed(Level::kSign));
    node.operations.push_back(stars);
    return node;
  }

  // What follows a value

  Node member(Node owner, size_t begin) {
    tokens_.expect(".");
    const Token& word = tokens_.expect_word();
    if (!tokens_.at("(")) return make(Kind::kAttribute, begin, std::move(owner), word_node(word));
    Node call = make(Kind::kCall, word.offset, std::move(owner));
    call.builtin = with_error_place(word.place(), [&] { return &method_named(word.text); });
    return with_arguments(std::move(call));
  }

  Node subscript(Node container, size_t begin) {
    tokens_.expect("[");
    if (tokens_.at("]")) tokens_.fail_expected("an index");
    const size_t index_begin = here();
    Node node = make(Kind::kIndex, begin, std::move(container));
    node.adopt(tuple_after(slice_bound(), index_begin));
    if (tokens_.accept(":")) {
      node.kind = Kind::kSlice;
      node.adopt(slice_bound());
      node.adopt(tokens_.accept(":") ? slice_bound() : Node());
    }
    return close(std::move(node), "]");
  }

  Node slice_bound() { return tokens_.at(":") || tokens_.at("]") ? Node() : expression(); }

  // Calls

  Node with_arguments(Node call) {
    std::vector<std::string_view> keywords;
    tokens_.expect("(");
    for (bool more = !at_closer(); more; more = more_items()) {
      const Token& first = tokens_.peek();
      if (first.kind != Token::Kind::kWord || !tokens_.at("=", 1)) {
        if (!keywords.empty()) fail_at(first.place(), "an argument without a name must come first");
        call.adopt(argument(call.builtin->takes_function(call.children.size(), {})));
        continue;
      }
      if (std::ranges::find(keywords, first.text) != keywords.end()) {
        fail_at(first.place(), fmt::format("'{}' is given twice", excerpt(first.text)));
      }
      if (keywords.size() == kDeepestNesting) fail_at(first.place(), "too many named arguments");
      keywords.push_back(tokens_.expect_name().text);
      tokens_.expect("=");
      Node named =
          make(Kind::kKeyword, first.offset, argument(call.builtin->takes_function(0, first.text)));
      named.name = first.text;
      call.adopt(std::move(named));
    }
    Node closed = close(std::move(call), ")");
    with_error_place(closed.place, [&] {
      closed.builtin->check_arguments(closed.children.size() - keywords.size(), keywords);
    });
    return closed;
  }

  Node argument(bool is_function) {
    if (is_function && !tokens_.at("None")) return tokens_.at("lambda") ? lambda() : function();
    const size_t begin = here();
    Node value = expression();
    if (tokens_.at("for")) return list_comprehension(std::move(value), begin);
    return value;
  }

  // int, math.sqrt or str.strip
  Node function() {
    const size_t begin = here();
    if (tokens_.peek().kind != Token::Kind::kWord) tokens_.fail_expected("a function");
    const bool is_method = tokens_.at("str") && tokens_.at(".", 1);
    std::string name(tokens_.take().text);
    if (tokens_.accept(".")) {
      if (!is_method && name != "math") {
        fail_at(tokens_.since(begin), "a method of a value cannot be passed as a function",
                "use a lambda, as in: lambda name: scores.get(name)");
      }
      name = (is_method ? "" : "math.") + std::string(tokens_.expect_word().text);
    }
    Node node = make(Kind::kFunction, begin);
    node.builtin = with_error_place(
        node.place, [&] { return is_method ? &method_named(name) : &function_named(name); });
    return node;
  }

  Node lambda() {
    const size_t begin = tokens_.take().offset;
    Node parameters = make(Kind::kTuple, begin);
    do {
      parameters.adopt(name_node(tokens_.expect_name()));
    } while (tokens_.accept(","));
    parameters.place = tokens_.since(begin);
    tokens_.expect(":");
    return make(Kind::kLambda, begin, std::move(parameters), expression());
  }

  // Atoms

  Node atom() {
    const Token& token = tokens_.peek();
    if (token.kind == Token::Kind::kNumber) return parse_number_literal(tokens_.take());
    if (token.kind == Token::Kind::kString) return parse_string_literals(source_, tokens_);
    if (tokens_.accept("(")) return parenthesised(token.offset);
    if (tokens_.accept("[")) return list(token.offset);
    if (tokens_.accept("{")) return dict(token.offset);
    if (token.kind == Token::Kind::kWord && !is_reserved(token.text)) return name_or_call();
    std::optional<Value> constant = constant_named(token.text);
    if (!constant) tokens_.fail_expected("a value");
    return Node::literal(std::move(*constant), tokens_.take().place());
  }

  Node name_or_call() {
    const size_t begin = here();
    Node name = name_node(tokens_.take());
    // A word before '(' is a method, unless it follows `math`.
    while (tokens_.at(".") && (!tokens_.at("(", 2) || name.name == "math")) {
      tokens_.take();
      const Token& word = tokens_.expect_word();
      name.name.append(".").append(word.text);
      name.adopt(word_node(word));
      if (name.children.size() > kDeepestNesting) fail_too_deep(word.place());
    }
    name.place = tokens_.since(begin);
    if (auto constant = constant_named(name.name)) return Node::literal(*constant, name.place);
    if (!tokens_.at("(")) return name;
    Node call = make(Kind::kCall, begin);
    call.builtin = with_error_place(name.place, [&] { return &function_named(name.name); });
    return with_arguments(std::move(call));
  }

  Node parenthesised(size_t begin) {
    if (tokens_.accept(")")) return make(Kind::kTuple, begin);
    Node first = expression();
    if (tokens_.at("for")) return close(list_comprehension(std::move(first), begin), ")");
    if (tokens_.at(",")) return close(tuple_after(std::move(first), begin), ")");
    tokens_.expect(")");
    return first;
  }

  Node list(size_t begin) {
    if (tokens_.accept("]")) return make(Kind::kList, begin);
    Node first = expression();
    if (tokens_.at("for")) return close(list_comprehension(std::move(first), begin), "]");
    Node node = make(Kind::kList, begin, std::move(first));
    while (more_items()) node.adopt(expression());
    return close(std::move(node), "]");
  }

  Node dict(size_t begin) {
    Node node = make(Kind::kDict, begin);
    for (bool more = !at_closer(); more; more = more_items()) {
      node.adopt(expression());
      if (node.children.size() == 1 && (tokens_.at(",") || tokens_.at("}") || tokens_.at("for"))) {
        fail_at({begin, 1}, "there are no sets", "use a list, as in [1, 2], or a dict: {'a': 1}");
      }
      tokens_.expect(":");
      node.adopt(expression());
      if (node.children.size() == 2 && tokens_.at("for")) {
        node.kind = Kind::kYield;
        return close(make(Kind::kDictComprehension, begin, clauses(std::move(node))), "}");
      }
    }
    return close(std::move(node), "}");
  }

  // Comprehensions

  Node list_comprehension(Node item, size_t begin) {
    Node yield = make(Kind::kYield, begin, std::move(item));
    return make(Kind::kListComprehension, begin, clauses(std::move(yield)));
  }

  // Nests each `for` and `if` in the one before it, with `yield` innermost.
  Node clauses(Node yield) {
    const DepthGuard guard = enter_level();
    const size_t begin = here();
    Node clause;
    if (tokens_.accept("for")) {
      clause = make(Kind::kFor, begin, targets());
      tokens_.expect("in");
    } else if (tokens_.accept("if")) {
      clause = make(Kind::kIf, begin);
    } else {
      return yield;
    }
    clause.adopt(operation(Level::kOr));
    clause.place = tokens_.since(begin);
    clause.adopt(clauses(std::move(yield)));
    return clause;
  }

  // The targets of a `for`: `x`, or `i, (key, value)`.
  Node targets() {
    const size_t begin = here();
    Node first = target();
    if (!tokens_.at(",")) return first;
    Node tuple = make(Kind::kTuple, begin, std::move(first));
    while (more_items() && !tokens_.at("in")) tuple.adopt(target());
    tuple.place = tokens_.since(begin);
    return tuple;
  }

  Node target() {
    if (!tokens_.accept("(")) return name_node(tokens_.expect_name());
    const DepthGuard guard = enter_level();
    Node inner = targets();
    tokens_.expect(")");
    return inner;
  }

  std::string_view source_;
  TokenReader tokens_;
  size_t depth_ = 0;
};

}  // namespace

Node parse_tokens(std::string_view source, std::span<const Token> tokens) {
  return Parser(source, tokens).whole();
}

}  // namespace muster::python

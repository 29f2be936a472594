#include "formats/htcondor/classad/evaluator.h"

#include <algorithm>

#include "base/errors.h"
#include "formats/htcondor/classad/functions.h"
#include "formats/htcondor/classad/operators.h"

namespace muster::classad {
namespace {

using Kind = Node::Kind;

constexpr int kDeepest = 1200;
// Without this limit, attributes that each name the next one twice would take for ever.
constexpr int64_t kMostWork = 1'000'000;

struct Found {
  Expression expression;
  Context context;  // As seen from the ad that has the attribute.
};

Found look_up(std::string_view name, Node::Scope scope, const Context& context) {
  const auto in = [&](const Ad* ad) { return ad != nullptr ? ad->find(name) : nullptr; };
  if (Expression own = scope == Node::Scope::kAny ? in(context.inner) : nullptr) {
    return {own, context};
  }
  if (Expression mine = scope != Node::Scope::kTarget ? in(context.my) : nullptr) {
    return {mine, {.my = context.my, .target = context.target, .now = context.now}};
  }
  return {scope != Node::Scope::kMy ? in(context.target) : nullptr,
          {.my = context.target, .target = context.my, .now = context.now}};
}

Context inside(const Ad& record, Context context) {
  context.inner = &record;
  return context;
}

class Evaluator {
 public:
  Value evaluate(const Node& node, const Context& context) {
    if (++work_ > kMostWork || depth_ >= kDeepest) return Value::error();
    ++depth_;
    Value value = compute(node, context);
    --depth_;
    if (const std::string* text = value.as_string()) work_ += std::ssize(*text) / 16;
    return value;
  }

  Value attribute(std::string_view name, Node::Scope scope, const Context& context) {
    const Found found = look_up(name, scope, context);
    if (!found.expression) {
      return is_same_name(name, "CurrentTime") ? Value::integer(context.now) : Value();
    }
    if (std::ranges::count(open_, found.expression.get()) > 0) return {};  // A circular reference.
    open_.push_back(found.expression.get());
    Value value = evaluate(*found.expression, found.context);
    open_.pop_back();
    return value;
  }

  Value parse_and_evaluate(std::string_view text, const Context& context) {
    try {
      return evaluate(*parse(text), context);
    } catch (const TextError&) {
      return Value::error();
    }
  }

 private:
  Value compute(const Node& node, const Context& context) {
    const auto operand = [&](size_t place) { return evaluate(*node.operands[place], context); };
    switch (node.kind) {
      case Kind::kLiteral: return node.value;
      case Kind::kAttribute: return attribute(node.name, node.scope, context);
      case Kind::kGroup: return operand(0);
      case Kind::kUnary: return apply_unary(node.name, operand(0));
      case Kind::kBinary:
        if (node.name == "&&" || node.name == "||") return logic(node, context);
        return apply_binary(node.name, operand(0), operand(1));
      case Kind::kChoice: return choice(node, context);
      case Kind::kFallback: {
        const Value first = operand(0);
        return first.is_undefined() ? operand(1) : first;
      }
      case Kind::kList: return Value::list(all_operands(node, context));
      case Kind::kSubscript: return subscript(operand(0), operand(1), context);
      case Kind::kCall: return call(node, context);
    }
    return Value::error();
  }

  Value::List all_operands(const Node& node, const Context& context) {
    Value::List values;
    for (const Expression& operand : node.operands) values.push_back(evaluate(*operand, context));
    return values;
  }

  Value logic(const Node& node, const Context& context) {
    const bool deciding = node.name == "||";
    bool is_known = true;
    for (const Expression& operand : node.operands) {
      const Value value = evaluate(*operand, context);
      if (value.truth() == deciding) return Value::boolean(deciding);
      if (!value.truth() && !value.is_undefined()) return Value::error();
      is_known &= !value.is_undefined();
    }
    return is_known ? Value::boolean(!deciding) : Value();
  }

  Value choice(const Node& node, const Context& context) {
    if (node.operands.size() != 3) return Value::error();
    const Value condition = evaluate(*node.operands[0], context);
    if (!condition.truth()) return condition.is_undefined() ? Value() : Value::error();
    return evaluate(*node.operands[condition.is_true() ? 1 : 2], context);
  }

  Value subscript(const Value& whole, const Value& key, const Context& context) {
    if (whole.is_error() || key.is_error()) return Value::error();
    if (whole.is_undefined() || key.is_undefined()) return {};
    if (const Ad* record = whole.as_record(); record != nullptr && key.as_string() != nullptr) {
      if (!record->find(*key.as_string())) return {};
      return attribute(*key.as_string(), Node::Scope::kAny, inside(*record, context));
    }
    const Value::List* items = whole.as_list();
    const int64_t* place = key.as_integer();
    const bool exists =
        items != nullptr && place != nullptr && *place >= 0 && *place < std::ssize(*items);
    return exists ? (*items)[*place] : Value::error();
  }

  Value call(const Node& node, const Context& context) {
    const auto is = [&](std::string_view name) { return is_same_name(node.name, name); };
    if (is("ifThenElse")) return choice(node, context);
    if (is("time")) return node.operands.empty() ? Value::integer(context.now) : Value::error();
    if (is("eval")) {
      const Value::List arguments = all_operands(node, context);
      return arguments.size() == 1 ? parse_and_evaluate(arguments[0].text(), context)
                                   : Value::error();
    }
    if (is("evalInEachContext")) return in_each(node, context);
    if (!is("countMatches")) return call_function(node.name, all_operands(node, context));

    const Value verdicts = in_each(node, context);
    if (verdicts.is_error()) return Value::error();
    return Value::integer(
        verdicts.is_undefined() ? 0 : std::ranges::count_if(*verdicts.as_list(), &Value::is_true));
  }

  // An attribute as the first argument stands for its expression, and not for its value.
  Value in_each(const Node& node, const Context& context) {
    if (node.operands.size() != 2) return Value::error();
    Expression test = node.operands.front();
    if (test->kind == Kind::kAttribute) {
      if (const Found found = look_up(test->name, test->scope, context); found.expression)
        test = found.expression;
    }
    const Value ads = evaluate(*node.operands.back(), context);
    if (ads.as_list() == nullptr) return ads.is_undefined() ? Value() : Value::error();
    Value::List results;
    for (const Value& ad : *ads.as_list()) {
      const Ad* record = ad.as_record();
      results.push_back(record != nullptr ? evaluate(*test, inside(*record, context))
                                          : Value::error());
    }
    return Value::list(std::move(results));
  }

  std::vector<const Node*> open_;
  int depth_ = 0;
  int64_t work_ = 0;
};

}  // namespace

Value evaluate(const Expression& expression, const Context& context) {
  return expression ? Evaluator().evaluate(*expression, context) : Value();
}

Value evaluate_attribute(std::string_view name, const Context& context) {
  return Evaluator().attribute(name, Node::Scope::kAny, context);
}

Value evaluate_text(std::string_view text, const Context& context) {
  return Evaluator().parse_and_evaluate(text, context);
}

}  // namespace muster::classad

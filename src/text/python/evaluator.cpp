#include "text/python/evaluator.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "text/python/builtins.h"
#include "text/python/containers.h"
#include "text/python/format_spec.h"

namespace muster::python {
namespace {

using Kind = Node::Kind;

class Evaluator {
 public:
  Evaluator(const Syntax& syntax, const Scope& scope, Budget& budget)
      : scope_(scope), budget_(budget), variables_(syntax.slot_count) {}

  Value evaluate(const Node& node) {
    return with_error_place(node.place, [&] {
      budget_.spend(1);
      return dispatch(node);
    });
  }

 private:
  Value dispatch(const Node& node) {
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case Kind::kName: return from_scope(node);
      case Kind::kVariable: return follow_keys(variables_[node.slot], node, 1);
      case Kind::kList:
      case Kind::kTuple:
      case Kind::kDict: return collection(node.kind, evaluate_all(parts));
      case Kind::kListComprehension: return collection(Kind::kList, comprehend(node));
      case Kind::kDictComprehension: return collection(Kind::kDict, comprehend(node));
      case Kind::kFString: return budget_.admit(Value::string(text_of(node)));
      case Kind::kPrefix: return apply_prefix(node.operations[0].op, evaluate(parts[0]));
      case Kind::kArithmetic: return arithmetic(node);
      case Kind::kComparison: return Value::boolean(comparison(node));
      case Kind::kLogic: return logic(node);
      case Kind::kConditional: return evaluate(parts[evaluate(parts[1]).truthy() ? 0 : 2]);
      case Kind::kAttribute: return follow_keys(evaluate(parts[0]), node, 1);
      case Kind::kIndex: return index(node);
      case Kind::kSlice: return sliced(node);
      case Kind::kCall: return call(node);
      default: return node.constant;  // The remaining kinds are handled by their parents.
    }
  }

  std::vector<Value> evaluate_all(const std::vector<Node>& nodes) {
    std::vector<Value> values;
    values.reserve(nodes.size());
    for (const Node& node : nodes) values.push_back(evaluate(node));
    return values;
  }

  // Names

  Value from_scope(const Node& name) {
    std::string_view path = name.name;
    for (size_t known = name.children.size(); known > 0; --known) {
      budget_.spend(path.size() / kBytesPerStep);
      if (std::optional<Value> value = scope_.find(path)) {
        return follow_keys(std::move(*value), name, known);
      }
      path = path.substr(0, path.rfind('.'));
    }
    fail(fmt::format("unknown name '{}'", excerpt(name.name)),
         fmt::format("if it is meant as text, put it in quotes: '{}'", excerpt(name.name)));
  }

  // Reads the children of `node`, from `first` on, as keys of nested dicts.
  Value follow_keys(Value value, const Node& node, size_t first) {
    for (const Node& key : std::span(node.children).subspan(first)) {
      budget_.read(key.constant);
      value = with_error_place(key.place, [&] { return attribute(value, key.constant); });
    }
    return value;
  }

  void bind(const Node& target, const Value& value) {
    if (target.kind == Kind::kVariable) {
      variables_[target.slot] = value;
      return;
    }
    const Value parts = with_error_place(target.place, [&] { return iterable(value, budget_); });
    if (parts.items().size() != target.children.size()) {
      fail_at(target.place,
              fmt::format("cannot unpack {} into {}", excerpt(value),
                          count_of(static_cast<int64_t>(target.children.size()), "name")));
    }
    budget_.spend(target.children.size());
    for (size_t i = 0; i < target.children.size(); ++i) bind(target.children[i], parts.items()[i]);
  }

  // Operators

  Value arithmetic(const Node& chain) {
    Value result = evaluate(chain.children[0]);
    for (size_t i = 0; i < chain.operations.size(); ++i) {
      const Node::Operation& operation = chain.operations[i];
      const Value right = evaluate(chain.children[i + 1]);
      result = with_error_place(operation.place,
                                [&] { return calculate(operation.op, result, right, budget_); });
    }
    return result;
  }

  bool comparison(const Node& chain) {
    Value left = evaluate(chain.children[0]);
    for (size_t i = 0; i < chain.operations.size(); ++i) {
      const Node::Operation& operation = chain.operations[i];
      Value right = evaluate(chain.children[i + 1]);
      if (!with_error_place(operation.place,
                            [&] { return compare(operation.op, left, right, budget_); })) {
        return false;
      }
      left = std::move(right);
    }
    return true;
  }

  Value logic(const Node& chain) {
    const bool decisive = chain.operations[0].op == Operator::kOr;
    for (size_t i = 0; i < chain.operations.size(); ++i) {
      Value value = evaluate(chain.children[i]);
      if (value.truthy() == decisive) return value;
    }
    return evaluate(chain.children.back());
  }

  Value index(const Node& node) {
    const Value container = evaluate(node.children[0]);
    return item_at(container, evaluate(node.children[1]), budget_);
  }

  Value sliced(const Node& node) {
    const std::vector<Value> parts = evaluate_all(node.children);
    return slice(parts[0], parts[1], parts[2], parts[3], budget_);
  }

  // Building values

  Value collection(Kind kind, std::vector<Value> parts) {
    if (kind == Kind::kList) return budget_.admit(Value::list(std::move(parts)));
    if (kind == Kind::kTuple) return budget_.admit(Value::tuple(std::move(parts)));
    for (size_t i = 0; i < parts.size(); i += 2) budget_.read(parts[i]);  // Keys are hashed.
    return budget_.admit(dict_from_alternating(std::move(parts)));
  }

  std::vector<Value> comprehend(const Node& comprehension) {
    std::vector<Value> yielded;
    run_clause(comprehension.children[0], yielded);
    return yielded;
  }

  void run_clause(const Node& clause, std::vector<Value>& yielded) {
    const std::vector<Node>& parts = clause.children;
    if (clause.kind == Kind::kYield) {
      for (const Node& part : parts) yielded.push_back(evaluate(part));
      check_item_count(yielded.size() / parts.size());
    } else if (clause.kind == Kind::kIf) {
      if (evaluate(parts[0]).truthy()) run_clause(parts[1], yielded);
    } else {
      const Value source =
          with_error_place(parts[1].place, [&] { return iterable(evaluate(parts[1]), budget_); });
      for (const Value& item : source.items()) {
        bind(parts[0], item);
        run_clause(parts[2], yielded);
      }
    }
  }

  // The text of a kFString, a kField or a string constant.
  std::string text_of(const Node& node) {
    if (node.kind == Kind::kField) return with_error_place(node.place, [&] { return field(node); });
    if (node.kind == Kind::kConstant) return node.constant.as_string();
    std::string text;
    for (const Node& piece : node.children) {
      text += text_of(piece);
      check_text_length(text.size());
    }
    return text;
  }

  std::string field(const Node& node) {
    const Value value = evaluate(node.children[0]);
    const std::string format = text_of(node.children[1]);
    budget_.spend(value.weight() + format.size() / kBytesPerStep);
    return format_value(value, format);
  }

  // Calls

  Value call(const Node& node) {
    Arguments arguments;
    arguments.positional.reserve(node.children.size());
    for (const Node& argument : node.children) {
      const bool named = argument.kind == Kind::kKeyword;
      const Node& source = named ? argument.children[0] : argument;
      Value value;
      if (source.kind == Kind::kFunction || source.kind == Kind::kLambda) {
        arguments.function = [this, &source](std::vector<Value> values) {
          return with_error_place(source.place, [&] { return apply(source, std::move(values)); });
        };
      } else {
        value = evaluate(source);
      }
      if (named) {
        arguments.named.emplace_back(argument.name, std::move(value));
      } else {
        arguments.positional.push_back(std::move(value));
      }
    }
    return Call(*node.builtin, std::move(arguments), budget_).run();
  }

  Value apply(const Node& function, std::vector<Value> values) {
    if (function.kind == Kind::kFunction) {
      function.builtin->check_arguments(values.size(), {});
      return Call(*function.builtin, {.positional = std::move(values)}, budget_).run();
    }
    const std::vector<Node>& parameters = function.children[0].children;
    if (parameters.size() != values.size()) {
      fail(fmt::format("the lambda is given {}, but takes {}",
                       count_of(static_cast<int64_t>(values.size()), "argument"),
                       parameters.size()));
    }
    for (size_t i = 0; i < values.size(); ++i) bind(parameters[i], values[i]);
    return evaluate(function.children[1]);
  }

  const Scope& scope_;
  Budget& budget_;
  std::vector<Value> variables_;  // By slot.
};

}  // namespace

Value evaluate_syntax(const Syntax& syntax, const Scope& scope, Budget& budget) {
  return Evaluator(syntax, scope, budget).evaluate(syntax.root);
}

}  // namespace muster::python

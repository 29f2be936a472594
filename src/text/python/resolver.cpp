#include "text/python/resolver.h"

#include <algorithm>

#include "text/python/comparison.h"
#include "text/python/containers.h"

namespace muster::python {
namespace {

using Kind = Node::Kind;

// Whether `node` is a display whose value is known and cannot fail to be built.
bool is_constant_display(const Node& node) {
  if (node.kind != Kind::kList && node.kind != Kind::kTuple && node.kind != Kind::kDict)
    return false;
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Node& child = node.children[i];
    const bool is_key = node.kind == Kind::kDict && i % 2 == 0;
    if (child.kind != Kind::kConstant || (is_key && !is_hashable(child.constant))) return false;
  }
  return true;
}

Value value_of_display(const Node& display) {
  std::vector<Value> parts;
  parts.reserve(display.children.size());
  for (const Node& child : display.children) parts.push_back(child.constant);
  if (display.kind == Kind::kDict) return dict_from_alternating(std::move(parts));
  return display.kind == Kind::kList ? Value::list(std::move(parts))
                                     : Value::tuple(std::move(parts));
}

class Resolver {
 public:
  explicit Resolver(Syntax& syntax) : syntax_(syntax) {}

  void visit(Node& node) {
    if (node.kind == Kind::kName) {
      look_up(node);
    } else if (node.kind == Kind::kFor) {
      visit(node.children[1]);
      visit_with_variables(node.children[0], node.children[2]);
    } else if (node.kind == Kind::kLambda) {
      visit_with_variables(node.children[0], node.children[1]);
    } else {
      for (Node& child : node.children) visit(child);
      if (is_constant_display(node)) node = Node::literal(value_of_display(node), node.place);
    }
  }

 private:
  void visit_with_variables(Node& target, Node& body) {
    const size_t outer = variables_.size();
    declare(target);
    visit(body);
    variables_.resize(outer);
  }

  void declare(Node& target) {
    if (target.kind == Kind::kTuple) {
      for (Node& part : target.children) declare(part);
      return;
    }
    if (variables_.size() == kDeepestNesting) fail_too_deep(target.place);
    target.kind = Kind::kVariable;
    target.slot = variables_.size();
    variables_.push_back(target.name);
    syntax_.slot_count = std::max(syntax_.slot_count, variables_.size());
  }

  void look_up(Node& name) {
    const std::string& head = name.children[0].constant.as_string();
    const auto innermost = std::find(variables_.rbegin(), variables_.rend(), head);
    if (innermost != variables_.rend()) {
      name.kind = Kind::kVariable;
      name.slot = static_cast<size_t>(variables_.rend() - innermost) - 1;
      return;
    }
    const bool dotted = name.children.size() > 1;
    const Node& last = name.children[dotted ? 1 : 0];
    syntax_.references.push_back(
        {.name = head,
         .attribute = dotted ? last.constant.as_string() : "",
         .offset = name.place.offset,
         .length = last.place.end() - name.place.offset,
         .path = name.name,
         .path_length = name.children.back().place.end() - name.place.offset});
  }

  Syntax& syntax_;
  std::vector<std::string> variables_;  // The variables in scope, by slot.
};

}  // namespace

Syntax resolve(Node root) {
  Syntax syntax{.root = std::move(root)};
  Resolver(syntax).visit(syntax.root);
  std::ranges::sort(syntax.references, {}, &Reference::offset);
  return syntax;
}

}  // namespace muster::python

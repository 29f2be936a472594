#include "text/python/syntax.h"

#include <algorithm>

#include "base/strings.h"
#include "text/python/budget.h"

namespace muster::python {

Node Node::literal(Value value, Place place) {
  return {.place = place, .constant = std::move(value)};
}

void Node::adopt(Node child) {
  height = std::max(height, child.height + 1);
  if (height > kDeepestNesting) fail_too_deep(child.place);
  children.push_back(std::move(child));
}

void fail_too_deep(Place place) {
  fail_at(place, "the expression is nested too deeply",
          "the limit is " + count_of(kDeepestNesting, "level"));
}

}  // namespace muster::python

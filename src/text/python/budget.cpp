#include "text/python/budget.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "text/python/failure.h"

namespace muster::python {

void check_item_count(size_t count) {
  if (count <= kMostItems) return;
  fail("the result has too many items", "the limit is " + count_of(kMostItems, "item"));
}

void check_text_length(size_t bytes) {
  if (bytes <= kLongestText) return;
  fail("the resulting text is too long", "the limit is " + count_of(kLongestText, "byte"));
}

Value Budget::admit(Value value) {
  if (value.is_string()) {
    check_text_length(value.as_string().size());
  } else if (!value.is_number()) {
    check_item_count(value.items().size());
    if (value.depth() > kDeepestNesting) {
      fail("the result is nested too deeply", "the limit is " + count_of(kDeepestNesting, "level"));
    }
  }
  read(value);
  return value;
}

void Budget::fail_exhausted() {
  fail("the expression takes too much work",
       fmt::format("the limit is {}; leave a calculation of this size to a script",
                   count_of(kMostSteps, "step")));
}

}  // namespace muster::python

// The limits that keep any expression quick and small. docs/expressions.md lists them for users.
#pragma once

#include <cstddef>

#include "text/python/value.h"

namespace muster::python {

constexpr size_t kLongestSource = 500'000;   // Bytes of one expression.
constexpr size_t kDeepestNesting = 200;      // Of syntax, and of values.
constexpr size_t kMostItems = 2'000'000;     // In one list, tuple or dict.
constexpr size_t kLongestText = 10'000'000;  // Bytes of one string.
constexpr size_t kMostSteps = 10'000'000;    // Of one evaluation.
constexpr size_t kBytesPerStep = 8;

// These throw Failure. Call them before building anything much larger than its ingredients.
void check_item_count(size_t count);
void check_text_length(size_t bytes);

// The work left to one evaluation. Counting steps, not time, gives the same verdict everywhere.
// Each method throws Failure at a limit.
class Budget {
 public:
  void spend(size_t steps) {
    if (steps > steps_left_) fail_exhausted();
    steps_left_ -= steps;
  }

  // Pays for going through all of `value`.
  void read(const Value& value) { spend(value.weight()); }

  // Pays for a newly built value, and checks its size and depth.
  Value admit(Value value);

 private:
  [[noreturn]] static void fail_exhausted();

  size_t steps_left_ = kMostSteps;
};

}  // namespace muster::python

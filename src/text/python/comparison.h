// Equality, order and hashing, as Python defines them.
#pragma once

#include <compare>
#include <cstddef>

#include "text/python/value.h"

namespace muster::python {

// `a == b`. Numbers of different types are compared exactly.
bool equal(const Value& a, const Value& b);

// Equality as containers see it, where NaN equals itself.
bool same_item(const Value& a, const Value& b);

// Throws Failure for types that have no order between them.
std::partial_ordering order(const Value& a, const Value& b);

// Agrees with same_item().
size_t hash_key(const Value& key);

// Whether `value` may be a dict's key: it holds no list and no dict.
bool is_hashable(const Value& value);

}  // namespace muster::python

#include "text/python/comparison.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "text/python/failure.h"

namespace muster::python {
namespace {

// A long double holds every int64_t and every double exactly.
long double widened(const Value& number) {
  return number.is_integral() ? static_cast<long double>(number.as_integer()) : number.as_float();
}

std::partial_ordering order_numbers(const Value& a, const Value& b) {
  if (a.is_integral() && b.is_integral()) return a.as_integer() <=> b.as_integer();
  return widened(a) <=> widened(b);
}

bool is_nan(const Value& value) { return value.is_number() && std::isnan(value.as_float()); }

bool equal_dicts(const Value& a, const Value& b) {
  if (a.items().size() != b.items().size()) return false;
  for (size_t i = 0; i < a.items().size(); ++i) {
    const Value* other = b.lookup(a.items()[i]);
    if (other == nullptr || !same_item(a.values()[i], *other)) return false;
  }
  return true;
}

// The finaliser of SplitMix64: every bit of the input reaches the low bits, which pick the slot.
uint64_t scrambled(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

uint64_t bits_of(const Value& number) {
  if (number.is_integral()) return static_cast<uint64_t>(number.as_integer());
  const double real = number.as_float();
  const bool equals_an_integer = real == std::trunc(real) && real >= -0x1p63 && real < 0x1p63;
  if (equals_an_integer) return static_cast<uint64_t>(static_cast<int64_t>(real));
  return std::isnan(real) ? 0 : std::bit_cast<uint64_t>(real);
}

}  // namespace

bool equal(const Value& a, const Value& b) {
  if (a.is_number() && b.is_number()) return std::is_eq(order_numbers(a, b));
  if (a.type() != b.type()) return false;
  if (a.is_string()) return a.as_string() == b.as_string();
  if (a.is_dict()) return equal_dicts(a, b);
  return std::ranges::equal(a.items(), b.items(), same_item);
}

bool same_item(const Value& a, const Value& b) { return equal(a, b) || (is_nan(a) && is_nan(b)); }

std::partial_ordering order(const Value& a, const Value& b) {
  if (a.is_number() && b.is_number()) return order_numbers(a, b);
  if (a.is_string() && b.is_string()) return a.as_string() <=> b.as_string();
  if (!a.is_sequence() || a.type() != b.type()) {
    fail(fmt::format("cannot compare {} with {}", a.type_name(), b.type_name()),
         conversion_hint(a, b));
  }
  // Items that are equal need no order of their own: (None, 1) < (None, 2).
  return std::lexicographical_compare_three_way(
      a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
      [](const Value& x, const Value& y) {
        return !x.is_sequence() && same_item(x, y) ? std::partial_ordering::equivalent
                                                   : order(x, y);
      });
}

size_t hash_key(const Value& key) {
  if (key.is_number()) return scrambled(bits_of(key));
  if (key.is_string()) return std::hash<std::string>()(key.as_string());
  uint64_t hash = 1;
  if (key.is_sequence()) {
    for (const Value& item : key.items()) hash = scrambled(3 * hash + hash_key(item));
  }
  return hash;
}

bool is_hashable(const Value& value) {
  return value.type() != Value::Type::kList && !value.is_dict() &&
         std::ranges::all_of(value.items(), is_hashable);
}

}  // namespace muster::python

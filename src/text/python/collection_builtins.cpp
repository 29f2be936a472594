// The builtins that make lists, tuples and dicts, or go through them.
#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/core.h>

#include "base/unicode.h"
#include "text/python/builtins.h"
#include "text/python/comparison.h"
#include "text/python/failure.h"
#include "text/python/operators.h"

namespace muster::python {
namespace {

Value size_value(size_t size) { return Value::integer(static_cast<int64_t>(size)); }

std::vector<Value> items_or_nothing(const Call& call) {
  return call.find(0) != nullptr ? call.iterable(0).items() : std::vector<Value>();
}

Value length(const Call& call) {
  const Value& value = call[0];
  if (value.is_sequence() || value.is_dict()) return size_value(value.items().size());
  if (!value.is_string()) call.fail_type(0, "a string, a list, a tuple or a dict");
  call.budget().read(value);
  return size_value(count_characters(value.as_string()));
}

Value range(const Call& call) {
  const bool has_start = call.find(1) != nullptr;
  const int64_t start = has_start ? call.integer(0) : 0;
  const int64_t stop = call.integer(has_start ? 1 : 0);
  const int64_t step = call.find(2) != nullptr ? call.integer(2) : 1;
  if (step == 0) fail("the step of a range cannot be zero");
  if (step > 0 ? start >= stop : start <= stop) return Value::list({});

  // Unsigned, since the distance between two int64_t may not fit in one.
  const auto first = static_cast<uint64_t>(start);
  const auto end = static_cast<uint64_t>(stop);
  const auto stride = static_cast<uint64_t>(step);
  const uint64_t count = 1 + (step > 0 ? (end - first - 1) / stride : (first - end - 1) / -stride);
  check_item_count(count);
  std::vector<Value> items;
  items.reserve(count);
  for (uint64_t i = 0; i < count; ++i) {
    items.push_back(Value::integer(static_cast<int64_t>(first + i * stride)));
  }
  return Value::list(std::move(items));
}

Value to_dict(const Call& call) {
  Entries entries;
  if (call[0].is_dict()) {
    add_entries(entries, call[0]);
  } else {
    for (const Value& item : items_or_nothing(call)) {
      const Value pair = iterable(item, call.budget());
      if (pair.items().size() != 2) fail(fmt::format("dict() needs pairs, not {}", excerpt(item)));
      check_key(pair.items()[0]);
      entries.emplace_back(pair.items()[0], pair.items()[1]);
    }
  }
  for (auto& entry : call.named()) entries.push_back(std::move(entry));
  return Value::dict(std::move(entries));
}

// The first item of each iterable, then the second of each, until the shortest ends.
std::vector<std::vector<Value>> rows_of(std::span<const Value> iterables, Budget& budget) {
  std::vector<Value> columns;
  size_t count = iterables.empty() ? 0 : SIZE_MAX;
  for (const Value& value : iterables) {
    columns.push_back(iterable(value, budget));
    count = std::min(count, columns.back().items().size());
  }
  budget.spend(3 * count);
  std::vector<std::vector<Value>> rows(count);
  for (size_t i = 0; i < count; ++i) {
    rows[i].reserve(columns.size());
    for (const Value& column : columns) rows[i].push_back(column.items()[i]);
  }
  return rows;
}

Value zipped(std::span<const Value> iterables, Budget& budget) {
  std::vector<Value> tuples;
  for (auto& row : rows_of(iterables, budget)) tuples.push_back(Value::tuple(std::move(row)));
  return Value::list(std::move(tuples));
}

Value enumerate(const Call& call) {
  const Value source = call.iterable(0);
  const Value start = Value::integer(call.has(1) ? call.integer(1) : 0);
  std::vector<Value> numbers;
  for (size_t i = 0; i < source.items().size(); ++i) {
    numbers.push_back(calculate(Operator::kAdd, start, size_value(i), call.budget()));
  }
  return zipped(std::vector{Value::list(std::move(numbers)), source}, call.budget());
}

Value mapped(const Call& call) {
  if (!call.function() || call.rest().empty()) {
    fail("map() needs a function and something to apply it to", "as in map(int, ['1', '2'])");
  }
  std::vector<Value> results;
  for (auto& row : rows_of(call.rest(), call.budget())) {
    results.push_back(call.function()(std::move(row)));
  }
  return Value::list(std::move(results));
}

// What filter() tests, and what min(), max() and sorted() compare.
Value key_of(const Call& call, const Value& item) {
  return call.function() ? call.function()({item}) : item;
}

Value filtered(const Call& call) {
  const Value source = call.iterable(1);
  std::vector<Value> kept;
  for (const Value& item : source.items()) {
    if (key_of(call, item).truthy()) kept.push_back(item);
  }
  return Value::list(std::move(kept));
}

Value sorted(const Call& call) {
  const Value source = call.iterable(0);
  std::vector<Value> keys;
  for (const Value& item : source.items()) {
    keys.push_back(key_of(call, item));
    call.budget().spend(keys.back().weight() * std::bit_width(source.items().size()) / 2);
  }
  std::vector<size_t> positions(keys.size());
  std::iota(positions.begin(), positions.end(), 0);
  const bool reverse = call[2].truthy();
  std::stable_sort(positions.begin(), positions.end(), [&](size_t a, size_t b) {
    return std::is_lt(reverse ? order(keys[b], keys[a]) : order(keys[a], keys[b]));
  });
  std::vector<Value> items;
  items.reserve(positions.size());
  for (const size_t position : positions) items.push_back(source.items()[position]);
  return Value::list(std::move(items));
}

Value reversed(const Call& call) {
  const Value source = call.iterable(0);
  return Value::list({source.items().rbegin(), source.items().rend()});
}

// The first value that no other `beats`.
Value extreme(const Call& call, Operator beats) {
  std::span<const Value> candidates = call.rest();
  if (candidates.empty()) fail(fmt::format("{}() needs a list, or several values", call.name()));
  Value source;
  if (candidates.size() == 1) {
    source = iterable(candidates[0], call.budget());
    candidates = source.items();
  }
  if (candidates.empty()) {
    if (const Value* fallback = call.find(1)) return *fallback;
    fail(fmt::format("{}() has nothing to choose from", call.name()),
         fmt::format("give a fallback, as in {}(values, default=0)", call.name()));
  }
  const Value* best = candidates.data();
  Value best_key = key_of(call, *best);
  for (const Value& candidate : candidates.subspan(1)) {
    Value key = key_of(call, candidate);
    if (compare(beats, key, best_key, call.budget())) {
      best = &candidate;
      best_key = std::move(key);
    }
  }
  return *best;
}

Value sum(const Call& call) {
  const Value source = call.iterable(0);
  Value total = call.has(1) ? call[1] : Value::integer(0);
  if (total.is_string()) fail("sum() does not add strings", "use ''.join(strings)");
  for (const Value& item : source.items()) {
    total = calculate(Operator::kAdd, total, item, call.budget());
  }
  return total;
}

Value all(const Call& call) {
  return Value::boolean(std::ranges::all_of(call.iterable(0).items(), &Value::truthy));
}

Value any(const Call& call) {
  return Value::boolean(std::ranges::any_of(call.iterable(0).items(), &Value::truthy));
}

Value get(const Call& call) {
  const Value& dict = call.dict(0);
  call.budget().read(call[1]);
  check_key(call[1]);
  const Value* found = dict.lookup(call[1]);
  return found != nullptr ? *found : call[2];
}

Value dict_items(const Call& call) {
  return zipped(std::vector{call[0], Value::list(call.dict(0).values())}, call.budget());
}

}  // namespace

std::vector<Builtin> collection_builtins() {
  return {
      {"len(x)", length, Builtin::Cost::kPaysItself},
      {"range(start, stop=None, step=1)", range},
      {"list(iterable=())", [](const Call& call) { return Value::list(items_or_nothing(call)); }},
      {"tuple(iterable=())", [](const Call& call) { return Value::tuple(items_or_nothing(call)); }},
      {"dict(pairs=(), **named)", to_dict},
      {"zip(*iterables)", [](const Call& call) { return zipped(call.rest(), call.budget()); }},
      {"enumerate(iterable, start=0)", enumerate},
      {"map(function, *iterables)", mapped},
      {"filter(function, iterable)", filtered},
      {"sorted(iterable, *, key=None, reverse=False)", sorted},
      {"reversed(iterable)", reversed},
      {"min(*values, key=None, default=None)",
       [](const Call& call) { return extreme(call, Operator::kLess); }},
      {"max(*values, key=None, default=None)",
       [](const Call& call) { return extreme(call, Operator::kGreater); }},
      {"sum(iterable, start=0)", sum},
      {"all(iterable)", all},
      {"any(iterable)", any},
      {"get(self, key, default=None)", get, Builtin::Cost::kPaysItself},
      {"keys(self)", [](const Call& call) { return Value::list(call.dict(0).items()); }},
      {"values(self)", [](const Call& call) { return Value::list(call.dict(0).values()); }},
      {"items(self)", dict_items},
  };
}

}  // namespace muster::python

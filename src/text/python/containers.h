// Looking into strings, lists, tuples and dicts. Strings count in characters, and a byte that is
// not valid UTF-8 counts as one. A function throws Failure where a value has the wrong type.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "text/python/budget.h"
#include "text/python/value.h"

namespace muster::python {

using Entries = std::vector<std::pair<Value, Value>>;

// Removes the first character of `text`, which must not be empty, and gives its bytes.
std::string_view take_character_bytes(std::string_view& text);

// Like std::string_view::find, but never slower than linear.
size_t find_text(std::string_view text, std::string_view wanted, size_t from = 0);

// A list or a tuple, whichever `model` is.
Value sequence_like(const Value& model, std::vector<Value> items);

// A value whose items() are what a `for` over `value` visits.
Value iterable(const Value& value, Budget& budget);

void check_key(const Value& key);
void add_entries(Entries& entries, const Value& dict);

// From keys and values in turn.
Value dict_from_alternating(std::vector<Value> parts);

bool contains(const Value& container, const Value& item, Budget& budget);
Value item_at(const Value& container, const Value& index, Budget& budget);

// `container[start:stop:step]`, where None stands for a part that is left out.
Value slice(const Value& container, const Value& start, const Value& stop, const Value& step,
            Budget& budget);

// `dict.name`, which reads the key `name`.
Value attribute(const Value& dict, const Value& name);

}  // namespace muster::python

#include "text/python/containers.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/comparison.h"
#include "text/python/failure.h"

namespace muster::python {
namespace {

// Random access to the characters of a string.
class Characters {
 public:
  Characters(const Value& string, Budget& budget)
      : text_(string.as_string()), size_(count_characters(text_)) {
    budget.read(string);
    if (size_ == text_.size()) return;
    budget.spend(size_);
    for (std::string_view rest = text_; !rest.empty();) {
      pieces_.push_back(take_character_bytes(rest));
    }
  }

  size_t size() const { return size_; }
  std::string_view operator[](size_t i) const {
    return pieces_.empty() ? text_.substr(i, 1) : pieces_[i];
  }

 private:
  std::string_view text_;
  size_t size_;
  std::vector<std::string_view> pieces_;  // Empty if every character is one byte.
};

int64_t index_from(const Value& index) {
  if (index.is_integral()) return index.as_integer();
  fail(fmt::format("an index must be an integer, not {}", index.type_name()),
       index.is_number() ? "divide with '//', or convert with int()" : "");
}

size_t position_of(const Value& index, size_t size, std::string_view noun) {
  const auto count = static_cast<int64_t>(size);
  const int64_t wanted = index_from(index);
  if (wanted < -count || wanted >= count) {
    fail(fmt::format("index {} is out of range for {}", wanted, count_of(count, noun)),
         "the first index is 0, and the last is -1");
  }
  return static_cast<size_t>(wanted < 0 ? wanted + count : wanted);
}

// Calls `visit` with each position that the slice selects out of `size`.
template <typename Visit>
void walk_slice(size_t size, const Value& start, const Value& stop, const Value& step,
                Visit visit) {
  const auto count = static_cast<int64_t>(size);
  const int64_t stride = step.is_none() ? 1 : std::clamp(index_from(step), -count - 1, count + 1);
  if (stride == 0) fail("the step of a slice cannot be zero");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const int64_t highest = lowest + count;
  const auto bound = [&](const Value& given, int64_t otherwise) {
    if (given.is_none()) return otherwise;
    const int64_t index = index_from(given);
    return std::clamp(index < 0 ? index + count : index, lowest, highest);
  };
  const int64_t end = bound(stop, stride > 0 ? highest : lowest);
  for (int64_t i = bound(start, stride > 0 ? lowest : highest); stride > 0 ? i < end : i > end;
       i += stride) {
    visit(static_cast<size_t>(i));
  }
}

std::string missing_key_hint(const Value& dict, const Value& key) {
  constexpr size_t kMostConsidered = 200;
  std::vector<std::string> names;
  for (const Value& present : dict.items()) {
    if (names.size() == kMostConsidered) break;
    if (present.text() == key.text()) {
      return fmt::format("it has the key {}, which is {}", excerpt(present), present.type_name());
    }
    names.push_back(excerpt(present.text()));
  }
  return suggest(key.text(), names);
}

Value value_under(const Value& dict, const Value& key) {
  if (const Value* found = dict.lookup(key)) return *found;
  fail(fmt::format("the dict has no key {}", excerpt(key)), missing_key_hint(dict, key));
}

}  // namespace

std::string_view take_character_bytes(std::string_view& text) {
  const std::string_view before = text;
  take_character(text);
  return before.substr(0, before.size() - text.size());
}

size_t find_text(std::string_view text, std::string_view wanted, size_t from) {
  if (from > text.size()) return std::string_view::npos;
  if (wanted.empty()) return from;
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

Value sequence_like(const Value& model, std::vector<Value> items) {
  return model.type() == Value::Type::kTuple ? Value::tuple(std::move(items))
                                             : Value::list(std::move(items));
}

Value iterable(const Value& value, Budget& budget) {
  if (value.is_sequence() || value.is_dict()) return value;
  if (!value.is_string()) {
    fail(fmt::format("cannot loop over {}", value.type_name()),
         value.is_integral() ? fmt::format("to count, write range({})", value.as_integer()) : "");
  }
  const Characters characters(value, budget);
  check_item_count(characters.size());
  budget.spend(2 * characters.size());
  std::vector<Value> items;
  items.reserve(characters.size());
  for (size_t i = 0; i < characters.size(); ++i) {
    items.push_back(Value::string(std::string(characters[i])));
  }
  return Value::list(std::move(items));
}

void check_key(const Value& key) {
  if (is_hashable(key)) return;
  fail("the key of a dict cannot hold a list or a dict", "use a tuple, as in (1, 2)");
}

void add_entries(Entries& entries, const Value& dict) {
  for (size_t i = 0; i < dict.items().size(); ++i) {
    entries.emplace_back(dict.items()[i], dict.values()[i]);
  }
}

Value dict_from_alternating(std::vector<Value> parts) {
  Entries entries;
  entries.reserve(parts.size() / 2);
  for (size_t i = 0; i < parts.size(); i += 2) {
    check_key(parts[i]);
    entries.emplace_back(std::move(parts[i]), std::move(parts[i + 1]));
  }
  return Value::dict(std::move(entries));
}

bool contains(const Value& container, const Value& item, Budget& budget) {
  if (container.is_dict()) {
    check_key(item);
    return container.lookup(item) != nullptr;
  }
  budget.read(container);
  if (container.is_sequence()) {
    return std::ranges::any_of(container.items(),
                               [&](const Value& other) { return same_item(other, item); });
  }
  if (!container.is_string() || !item.is_string()) {
    fail(fmt::format("cannot look for {} in {}", item.type_name(), container.type_name()),
         "'in' looks in a list, a tuple or a dict, or for a string in a string");
  }
  return find_text(container.as_string(), item.as_string()) != std::string_view::npos;
}

Value item_at(const Value& container, const Value& index, Budget& budget) {
  if (container.is_sequence()) {
    return container.items()[position_of(index, container.items().size(), "item")];
  }
  if (container.is_dict()) {
    budget.read(index);
    return value_under(container, index);
  }
  if (!container.is_string()) fail(fmt::format("cannot index {}", container.type_name()));
  const Characters characters(container, budget);
  return Value::string(std::string(characters[position_of(index, characters.size(), "character")]));
}

Value slice(const Value& container, const Value& start, const Value& stop, const Value& step,
            Budget& budget) {
  if (container.is_sequence()) {
    std::vector<Value> items;
    walk_slice(container.items().size(), start, stop, step,
               [&](size_t i) { items.push_back(container.items()[i]); });
    return budget.admit(sequence_like(container, std::move(items)));
  }
  if (!container.is_string()) {
    fail(fmt::format("cannot slice {}", container.type_name()),
         container.is_number() ? "convert it with str() first" : "");
  }
  const Characters characters(container, budget);
  std::string text;
  walk_slice(characters.size(), start, stop, step, [&](size_t i) { text += characters[i]; });
  return budget.admit(Value::string(std::move(text)));
}

Value attribute(const Value& dict, const Value& name) {
  if (dict.is_dict()) return value_under(dict, name);
  fail(fmt::format("{} has no attribute {}", dict.type_name(), excerpt(name)),
       "a name after '.' reads a key of a dict, and a method needs its '()'");
}

}  // namespace muster::python

#include "text/python/value.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/strings.h"
#include "text/python/budget.h"
#include "text/python/comparison.h"

namespace muster::python {

struct Value::Collection {
  static constexpr uint32_t kVacant = UINT32_MAX;

  std::vector<Value> items;
  std::vector<Value> values;
  std::vector<uint32_t> slots;  // A dict's open-addressed table of indices, at most half full.
  size_t weight = 1;
  size_t depth = 1;

  // The slot that holds `key`, or the vacant one where it belongs.
  size_t slot_for(const Value& key) const {
    const size_t mask = slots.size() - 1;
    size_t slot = hash_key(key) & mask;
    while (slots[slot] != kVacant && !same_item(items[slots[slot]], key)) slot = (slot + 1) & mask;
    return slot;
  }
};

namespace {

const std::vector<Value> kNoValues;

bool is_word_in_any_case(std::string_view text, std::string_view word) {
  return text.size() == word.size() && to_lower(text) == word;
}

}  // namespace

Value Value::boolean(bool value) {
  Value result = integer(value ? 1 : 0);
  result.type_ = Type::kBool;
  return result;
}

Value Value::integer(int64_t value) {
  Value result;
  result.type_ = Type::kInt;
  result.integer_ = value;
  return result;
}

Value Value::real(double value) {
  Value result;
  result.type_ = Type::kFloat;
  result.float_ = value;
  return result;
}

Value Value::string(std::string text) {
  Value result;
  result.type_ = Type::kString;
  result.shared_ = std::make_shared<std::string>(std::move(text));
  return result;
}

Value Value::list(std::vector<Value> items) {
  return container(Type::kList, std::make_shared<Collection>(Collection{std::move(items)}));
}

Value Value::tuple(std::vector<Value> items) {
  return container(Type::kTuple, std::make_shared<Collection>(Collection{std::move(items)}));
}

Value Value::dict(std::vector<std::pair<Value, Value>> entries) {
  auto table = std::make_shared<Collection>();
  table->slots.assign(std::bit_ceil(2 * entries.size()), Collection::kVacant);
  for (auto& entry : entries) {
    uint32_t& index = table->slots[table->slot_for(entry.first)];
    if (index == Collection::kVacant) {
      index = static_cast<uint32_t>(table->items.size());
      table->items.push_back(std::move(entry.first));
      table->values.emplace_back();
    }
    table->values[index] = std::move(entry.second);
  }
  return container(Type::kDict, std::move(table));
}

Value Value::container(Type type, std::shared_ptr<Collection> parts) {
  constexpr size_t kHeaviest = SIZE_MAX / 4;  // Sharing could otherwise overflow the sum.
  for (const std::vector<Value>* column : {&parts->items, &parts->values}) {
    for (const Value& part : *column) {
      parts->weight = std::min(parts->weight + part.weight(), kHeaviest);
      parts->depth = std::max(parts->depth, part.depth() + 1);
    }
  }
  Value result;
  result.type_ = type;
  result.shared_ = std::move(parts);
  return result;
}

Value Value::from_plain(std::string_view text) {
  const bool has_sign = text.starts_with('-') || text.starts_with('+');
  const std::string_view magnitude = text.substr(has_sign ? 1 : 0);
  if (magnitude.empty() || !(is_digit(magnitude[0]) || magnitude[0] == '.')) {
    if (text == "null" || text == "Null" || text == "NULL" || text == "~")
      return Value().spelled(text);
    if (is_word_in_any_case(text, "true")) return boolean(true).spelled(text);
    if (is_word_in_any_case(text, "false")) return boolean(false).spelled(text);
  } else if (std::all_of(magnitude.begin(), magnitude.end(), is_digit)) {
    if (const std::optional<int64_t> whole = parse_integer(text)) {
      const bool prints_as_typed = text == "0" || (text[0] != '+' && magnitude[0] != '0');
      return prints_as_typed ? integer(*whole) : integer(*whole).spelled(text);
    }
  } else if (const auto number = parse_number(text); number && std::isfinite(*number)) {
    return real(*number).spelled(text);
  }
  return string(std::string(text));
}

Value Value::spelled(std::string_view spelling) && {
  shared_ = std::make_shared<std::string>(spelling);
  return std::move(*this);
}

std::string Value::text() const { return shared_ && !is_container() ? as_string() : repr(); }

bool Value::truthy() const {
  if (is_integral()) return integer_ != 0;
  if (is_number()) return float_ != 0;
  return is_string() ? !as_string().empty() : !items().empty();
}

std::string_view Value::type_name() const {
  switch (type_) {
    case Type::kNone: break;
    case Type::kBool: return "a boolean";
    case Type::kInt: return "an integer";
    case Type::kFloat: return "a float";
    case Type::kString: return "a string";
    case Type::kList: return "a list";
    case Type::kTuple: return "a tuple";
    case Type::kDict: return "a dict";
  }
  return "None";
}

std::optional<double> Value::number() const {
  return is_number() ? std::optional(as_float()) : std::nullopt;
}

double Value::as_float() const { return is_integral() ? static_cast<double>(integer_) : float_; }

const std::string& Value::as_string() const {
  return *static_cast<const std::string*>(shared_.get());
}

const Value::Collection& Value::collection() const {
  return *static_cast<const Collection*>(shared_.get());
}

const std::vector<Value>& Value::items() const {
  return is_container() ? collection().items : kNoValues;
}

const std::vector<Value>& Value::values() const {
  return is_dict() ? collection().values : kNoValues;
}

const Value* Value::lookup(const Value& key) const {
  if (!is_dict()) return nullptr;
  const Collection& table = collection();
  const uint32_t index = table.slots[table.slot_for(key)];
  return index == Collection::kVacant ? nullptr : &table.values[index];
}

size_t Value::weight() const {
  if (is_container()) return collection().weight;
  return shared_ ? 1 + as_string().size() / kBytesPerStep : 1;
}

size_t Value::depth() const { return is_container() ? collection().depth : 0; }

}  // namespace muster::python

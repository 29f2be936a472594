// What an expression works on and gives back.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster::python {

// An immutable Python value. Copies are cheap and may be used from several threads.
class Value {
 public:
  enum class Type { kNone, kBool, kInt, kFloat, kString, kList, kTuple, kDict };

  Value() = default;  // None.
  static Value boolean(bool value);
  static Value integer(int64_t value);
  static Value real(double value);
  static Value string(std::string text);
  static Value list(std::vector<Value> items);
  static Value tuple(std::vector<Value> items);
  // A key that is repeated keeps its first place and takes its last value.
  static Value dict(std::vector<std::pair<Value, Value>> entries);

  // Unquoted text as the user typed it. Text that reads as a decimal number is one ("010", "1e-2",
  // "-.5") unless it is too large, "true" and "false" in any case are booleans, YAML's "null" and
  // "~" are None, and all else is a string. The value remembers its spelling for text().
  static Value from_plain(std::string_view text);

  // What `{{ x }}` prints: the remembered spelling if there is one, and otherwise Python's str().
  std::string text() const;
  std::string repr() const;
  bool truthy() const;

  Type type() const { return type_; }
  std::string_view type_name() const;  // For messages: "an integer", "a list".
  bool is_none() const { return type_ == Type::kNone; }
  bool is_integral() const { return type_ == Type::kBool || type_ == Type::kInt; }
  bool is_number() const { return is_integral() || type_ == Type::kFloat; }
  bool is_string() const { return type_ == Type::kString; }
  bool is_sequence() const { return type_ == Type::kList || type_ == Type::kTuple; }
  bool is_dict() const { return type_ == Type::kDict; }

  // The value of a boolean, an integer or a float.
  std::optional<double> number() const;

  // Each of these requires the type that it names.
  int64_t as_integer() const { return integer_; }  // Also takes a boolean.
  double as_float() const;                         // Takes any number.
  const std::string& as_string() const;

  // The items of a list or a tuple, or the keys of a dict. Empty for other types.
  const std::vector<Value>& items() const;
  // The values of a dict, in the order of its keys. Empty for other types.
  const std::vector<Value>& values() const;
  // What a dict holds under `key`, or null.
  const Value* lookup(const Value& key) const;

  // The steps that it takes to visit all of the value, where a shared part counts each time.
  size_t weight() const;
  // Zero for a scalar, one for a list of scalars, and so on.
  size_t depth() const;

 private:
  struct Collection;

  static Value container(Type type, std::shared_ptr<Collection> parts);

  bool is_container() const { return is_sequence() || is_dict(); }
  const Collection& collection() const;
  Value spelled(std::string_view spelling) &&;

  Type type_ = Type::kNone;
  union {
    int64_t integer_ = 0;
    double float_;
  };
  // The Collection of a container, the std::string of a string or of a spelling, or null.
  std::shared_ptr<const void> shared_;
};

}  // namespace muster::python

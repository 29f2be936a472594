// The functions and methods of the language, and what they are called with.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/python/budget.h"
#include "text/python/containers.h"
#include "text/python/value.h"

namespace muster::python {

class Call;

// A function, or a method, whose first parameter is `self`.
class Builtin {
 public:
  using Body = Value (*)(const Call&);

  enum class Cost {
    kReadsArguments,  // The caller pays for the weight of the arguments and of the result.
    kPaysItself,
  };

  // `signature` is a literal in Python's notation, "max(*values, key=None)", and is shown in hints.
  // Its defaults only mark a parameter as optional.
  Builtin(std::string_view signature, Body body, Cost cost = Cost::kReadsArguments);

  std::string_view name() const { return name_; }
  bool is_method() const { return !parameters_.empty() && parameters_[0].name == "self"; }

  // Whether the argument at `position`, or named `keyword` if that is not empty, is a function.
  bool takes_function(size_t position, std::string_view keyword) const;

  // Throws Failure unless the arguments fit the signature. `positional` counts `self`.
  void check_arguments(size_t positional, std::span<const std::string_view> keywords) const;

 private:
  friend class Call;

  struct Parameter {
    std::string_view name;
    bool required = false;
  };

  std::optional<size_t> index_of(std::string_view parameter) const;
  [[noreturn]] void fail_usage(const std::string& problem) const;

  std::string_view signature_;
  std::string_view name_;
  std::vector<Parameter> parameters_;  // Without `*values` and `**named`.
  size_t positional_count_ = 0;        // Later parameters can only be given by name.
  bool any_positional_ = false;
  bool any_keyword_ = false;
  Body body_;
  Cost cost_;
};

// What is passed to map(), filter() or `key=`.
using Function = std::function<Value(std::vector<Value>)>;

struct Arguments {
  std::vector<Value> positional;
  std::vector<std::pair<std::string_view, Value>> named;
  Function function;  // If there is one, None holds its place among the values.
};

// One call of a builtin, with arguments that have passed check_arguments(). An `index` counts the
// parameters of the signature, however the argument was given. Wrong types throw Failure.
class Call {
 public:
  Call(const Builtin& builtin, Arguments arguments, Budget& budget)
      : builtin_(builtin), arguments_(std::move(arguments)), budget_(budget) {}

  Value run() const;

  const Value* find(size_t index) const;        // Null if the argument was left out.
  const Value& operator[](size_t index) const;  // None if it was left out.
  bool has(size_t index) const { return !(*this)[index].is_none(); }

  int64_t integer(size_t index) const;
  const Value& number(size_t index) const;
  const std::string& string(size_t index) const;
  const Value& dict(size_t index) const;
  Value iterable(size_t index) const { return python::iterable((*this)[index], budget_); }

  std::span<const Value> rest() const;  // `*values`
  Entries named() const;                // `**named`
  const Function& function() const { return arguments_.function; }
  Budget& budget() const { return budget_; }
  std::string_view name() const { return builtin_.name(); }

  // `wanted` is worded like a type_name(): "a string".
  [[noreturn]] void fail_type(size_t index, std::string_view wanted) const;

 private:
  const Builtin& builtin_;
  Arguments arguments_;
  Budget& budget_;
};

// These throw Failure, with a suggestion, for an unknown name. A function may be "math.NAME".
const Builtin& function_named(std::string_view name);
const Builtin& method_named(std::string_view name);

// The tables of functions and methods, each in the source file of its name.
std::vector<Builtin> number_builtins();
std::vector<Builtin> collection_builtins();
std::vector<Builtin> text_builtins();

}  // namespace muster::python

// Expressions in Python's syntax, evaluated natively. docs/expressions.md describes the language.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/python/value.h"

namespace muster::python {

// The names that an expression can see. They hide built-in functions, except in a call.
class Scope {
 public:
  virtual ~Scope() = default;

  // For `a.b.c`, find() is asked for "a.b.c", then "a.b", then "a". What is left of the path after
  // the first answer is read as keys of dicts.
  virtual std::optional<Value> find(std::string_view name) const = 0;
};

// One use of a name that the scope has to provide.
struct Reference {
  std::string name;
  std::string attribute;  // `b` in `a.b.c`. Empty if there is none, or if it is a method.
  size_t offset = 0;      // The place covers the name and that attribute.
  size_t length = 0;
  std::string path;        // The whole of `a.b.c`,
  size_t path_length = 0;  // and how much of the text that covers.
};

// For a reference to `null`, which is what YAML calls None.
inline constexpr std::string_view kNullHint = "write None, as in: x is None";

struct Syntax;

// Immutable, and cheap to copy.
class Expression {
 public:
  // Throws TextError, also for an unknown function or method.
  static Expression parse(std::string_view text);

  // Whether `name` belongs to the language, so that no expression could refer to it.
  static bool is_keyword(std::string_view name);

  // Throws TextError, also at a limit on size or work. Exceptions from `scope` pass through.
  Value evaluate(const Scope& scope) const;

  // The names used, in the order of the text. Leaves out the variables of comprehensions, and
  // built-in functions that are called, or passed to map(), filter() or `key=`.
  const std::vector<Reference>& references() const;

 private:
  friend class Template;

  explicit Expression(Syntax syntax);

  std::shared_ptr<const Syntax> syntax_;
};

}  // namespace muster::python

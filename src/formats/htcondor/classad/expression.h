// ClassAd expressions, and ads: the sets of named expressions that describe jobs and machines.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/classad/value.h"

namespace muster::classad {

struct Node;
using Expression = std::shared_ptr<const Node>;

struct Node {
  enum class Kind {
    kLiteral,
    kAttribute,
    kGroup,      // (a)
    kUnary,      // -a
    kBinary,     // a + b
    kChoice,     // a ? b : c
    kFallback,   // a ?: b
    kList,       // {a, b}
    kSubscript,  // a[b], and a.b with a string for b
    kCall,
  };
  enum class Scope { kAny, kMy, kTarget };

  Kind kind = Kind::kLiteral;
  std::string name;  // Of an attribute, a function or an operator.
  Scope scope = Scope::kAny;
  Value value;
  std::vector<Expression> operands;
  int height = 1;

  std::shared_ptr<const std::string> source;  // Null for what constant() made.
  size_t offset = 0;
  size_t length = 0;

  std::string text() const { return source ? source->substr(offset, length) : value.literal(); }
};

// In submit files a backslash in a string is an ordinary character unless a quote follows it.
enum class Escapes { kOnlyQuotes, kAll };

// Throws TextError.
Expression parse(std::string_view text, Escapes escapes = Escapes::kOnlyQuotes);
Expression constant(Value value);

// The operands of the outermost `&&`s of `expression`, without their parentheses.
std::vector<Expression> clauses_of(const Expression& expression);
// The attributes that `expression` names directly, in order, with repeats.
std::vector<Expression> references_in(const Expression& expression);
bool mentions(const Expression& expression, std::string_view attribute);

class Ad {
 public:
  using Attributes = std::map<std::string, Expression, NameLess>;

  void set(std::string_view name, Expression expression);
  void set(std::string_view name, Value value) { set(name, constant(std::move(value))); }
  void update(const Ad& other);

  Expression find(std::string_view name) const;  // Null if the ad has no such attribute.
  const Attributes& attributes() const { return attributes_; }

  // Reads one "Name = expression" to a line, as HTCondor prints ads. Passes over any other line.
  static Ad from_lines(std::string_view text);

 private:
  Attributes attributes_;
};

}  // namespace muster::classad

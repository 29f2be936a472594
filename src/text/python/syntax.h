// The tree that the parser builds, the resolver completes and the evaluator walks.
#pragma once

#include <string>
#include <vector>

#include "text/python/expression.h"
#include "text/python/failure.h"
#include "text/python/operators.h"
#include "text/python/value.h"

namespace muster::python {

class Builtin;

struct Node {
  // Each kind is listed with its children. A chain such as `a + b - c` is one node, so that its
  // length costs no stack.
  enum class Kind {
    kConstant,
    kName,               // A string constant for each part of `a.b.c`.
    kVariable,           // A kName whose first part belongs to a comprehension or a lambda.
    kList,               // The items.
    kTuple,              // The items.
    kDict,               // Keys and values in turn.
    kFString,            // Constants and fields.
    kField,              // A value, and a kFString for its format.
    kPrefix,             // The operand.
    kArithmetic,         // A chain of operands.
    kComparison,         // A chain of operands.
    kLogic,              // A chain of operands.
    kConditional,        // The value if true, the condition, the value if false.
    kAttribute,          // A dict and a string constant.
    kIndex,              // A container and an index.
    kSlice,              // A container, start, stop and step.
    kCall,               // The arguments, led by the receiver of a method.
    kKeyword,            // The value of a named argument.
    kFunction,           // A builtin as an argument.
    kLambda,             // A kTuple of parameters, and the body.
    kListComprehension,  // A kFor.
    kDictComprehension,  // A kFor.
    kFor,                // A target, an iterable and the next clause.
    kIf,                 // A condition and the next clause.
    kYield,              // The last clause: an item, or a key and a value.
  };

  struct Operation {
    Operator op;
    Place place;
  };

  Kind kind = Kind::kConstant;
  Place place;
  std::vector<Node> children;
  std::vector<Operation> operations;  // Of a kPrefix, or between the operands of a chain.
  Value constant;
  std::string name;                  // The whole of `a.b.c`, or the name of a kKeyword.
  const Builtin* builtin = nullptr;  // Of a kCall or a kFunction.
  size_t slot = 0;                   // Where the evaluator keeps a kVariable.
  size_t height = 0;                 // The levels of nodes below this one.

  static Node literal(Value value, Place place);

  // Throws TextError if the tree would grow too deep to walk by recursion.
  void adopt(Node child);
};

[[noreturn]] void fail_too_deep(Place place);

struct Syntax {
  Node root;
  std::vector<Reference> references;
  size_t slot_count = 0;
};

}  // namespace muster::python

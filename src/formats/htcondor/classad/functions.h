// The functions of the ClassAd language that need only the values of their arguments.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "formats/htcondor/classad/value.h"

namespace muster::classad {

// Gives `error` for an unknown name.
Value call_function(std::string_view name, const Value::List& arguments);

using Arguments = const Value::List&;

struct Function {
  // What call_function() checks first. Unless the function takes anything, an argument that is
  // `undefined` or `error` is the result.
  enum class Takes { kAnything, kValues, kStrings };

  std::string_view name;
  size_t least = 1;
  size_t most = least;
  Takes takes = Takes::kValues;
  Value (*call)(Arguments) = nullptr;
};

const std::vector<Function>& text_functions();

}  // namespace muster::classad

// $INT(), $Fnx() and their kin.
#pragma once

#include <string>
#include <string_view>

#include "formats/htcondor/expander.h"

namespace muster::htcondor {

struct MacroCall {
  std::string_view name;
  std::string_view body;  // Between the parentheses.
  Expander& expander;
};

// Throws UsageError, or what the expander does.
using MacroFunction = std::string (*)(const MacroCall& call);

// Null if there is none. These names keep their case.
MacroFunction find_macro_function(std::string_view name);

}  // namespace muster::htcondor

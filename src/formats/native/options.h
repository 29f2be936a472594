// Parameters as the arguments of a program: argparse's flags, and Hydra's overrides.
#pragma once

#include <string>
#include <vector>

#include "formats/native/description.h"

namespace muster::native {

struct Option {
  std::string name;  // As the program spells it, after Hydra's '+' if that was typed.
  python::Value value;
  const ParamSpec* param = nullptr;
  bool is_typed_list = false;  // `value` is text such as [64,32], from -p or from a table.
};

// One option for `param`, or one for each field of a map and each filled cell of a row. `bindings`
// has the value.
std::vector<Option> options_of(const ParamSpec& param, const Bindings& bindings);

// Both give a list of arguments. They throw Error for a value that the program would misread
// however it was written.
python::Value as_flags(const std::vector<Option>& options);
python::Value as_overrides(const std::vector<Option>& options);

}  // namespace muster::native

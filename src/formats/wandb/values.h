// The values in a sweep file, and the forms in which they are handed on.
#pragma once

#include <string>

#include "text/python/value.h"
#include "text/yaml.h"

namespace muster::wandb {

// As W&B's client reads it, except that 1e-5 is a number, which its authors always mean. Throws
// Mistake, as does number_in() for what is not a finite number.
python::Value value_in(const yaml::Node& node);
double number_in(const yaml::Node& node, std::string_view key);

std::string as_json(const python::Value& value);  // As Python's json.dumps() writes it.
std::string as_yaml(const python::Value& value);  // On one line, for PyYAML to read back.

}  // namespace muster::wandb

// Expressions over a task's metrics and parameters.
#pragma once

#include <string>

#include "formats/native/description.h"

namespace muster::native {

// Braces around the formula are optional. Throws Mistake if it does not parse.
Text read_formula(const yaml::Node& node);

// The formula of `metric`, with the values of parameters in place of their names, so that it needs
// only the task's output. Throws Mistake for a name that a formula cannot use.
std::string bind_formula(const MetricTexts& metric, const StepSpec& step,
                         const python::Scope& params);

}  // namespace muster::native

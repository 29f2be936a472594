// A step's `metrics`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/native/description.h"

namespace muster::native {

void read_metric(const yaml::Node& node, MetricTexts& metric);  // Throws Mistake.

// Reports what is wrong with the metrics that have no holes.
void check_constant_metrics(const StepSpec& step, Diagnostics& diagnostics);

// `goals` are those of the metrics that some rule names. A step without `metrics` gets those as
// logged scalars, and the wildcard. `scope` is for holes, `params` for formulas. Throws Mistake.
std::vector<MetricSpec> make_metrics(const StepSpec& step, const std::map<std::string, Goal>& goals,
                                     const python::Scope& scope, const python::Scope& params);

}  // namespace muster::native

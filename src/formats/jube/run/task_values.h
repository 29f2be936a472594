// A workpackage's analysed numbers, as the metrics of its task. They are worked out when it is
// done, and left in a file in its folder.
#pragma once

#include <string>
#include <vector>

#include "formats/jube/workpackage.h"
#include "model/metric_spec.h"

namespace muster::jube {

// The numbers that the tables name, or all of them if there is no table. The name of their file
// changes with the patterns.
std::vector<MetricSpec> metrics_of(const Benchmark& benchmark, size_t step);

void write_task_values(const Context& context, const Workpackage& workpackage);

}  // namespace muster::jube

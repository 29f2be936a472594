// A workpackage's analysed numbers, as the metrics of its task. They are worked out when the
// workpackage is done, and left in a file in its folder.
#pragma once

#include <vector>

#include "formats/jube/run/run.h"
#include "model/metric_spec.h"
#include "model/task_record.h"

namespace muster::jube {

// The patterns that the tables name, or all of them if there is no table. The name of their file
// changes with the patterns.
std::vector<MetricSpec> metrics_of(const Benchmark& benchmark, size_t step);

void write_task_values(const Context& context, const Workpackage& workpackage);
// Call after the patterns have changed. Writes the file for each done workpackage that lacks it.
void write_missing_task_values(const Run& run);

// What write_task_values() would write. Writes nothing and starts no program, so a derived pattern
// that needs one has a problem instead of a value.
MetricValues peek_at_task_values(const Context& context, const Workpackage& workpackage);

}  // namespace muster::jube

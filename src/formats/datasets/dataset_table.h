// The table of datasets that `muster plan` starts from.
#pragma once

#include <memory>
#include <vector>

#include "base/diagnostics.h"
#include "batchplan/plan.h"

namespace muster::datasets {

constexpr size_t kLargestTable = 4 << 20;  // In bytes.

// Reads CSV or YAML, by the file's extension or else by its content. Mistakes go to `diagnostics`,
// and the result is of use only if there are none.
std::vector<batchplan::Dataset> read_table(const std::shared_ptr<const SourceFile>& file,
                                           Diagnostics& diagnostics);

}  // namespace muster::datasets

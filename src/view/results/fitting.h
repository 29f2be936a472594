// A program may log more than a terminal has room for.
#pragma once

#include "view/results/results.h"

namespace muster {

// `columns` without the last logged ones of each step, as far as that makes the tables fit `width`.
Places fitting_columns(const Results& results, const Places& columns, size_t width);

}  // namespace muster

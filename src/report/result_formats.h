#pragma once

#include "report/output.h"
#include "report/results.h"
#include "report/style.h"

namespace muster {

// For reading: a table for each step, with rounded numbers and without the parameters that are the
// same throughout the run.
void write_tables(const Results& results, bool with_usage, const Style& style, Output& output);

// For programs: every column, and numbers in full.
void write_csv(const Results& results, Output& output);
void write_json(const Results& results, Output& output);

}  // namespace muster

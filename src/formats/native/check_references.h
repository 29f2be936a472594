// Checks the names in `{{ }}`, so that a mistake shows even in a branch that no task takes.
#pragma once

#include "formats/native/description.h"
#include "formats/native/outline.h"

namespace muster::native {

// Gives a table's columns the letter case in which the campaign refers to them.
void match_column_case(Description& description);

void check_references(const Description& description, const Outline& outline,
                      Diagnostics& diagnostics);

}  // namespace muster::native

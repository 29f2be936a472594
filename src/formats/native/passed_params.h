// Which parameters muster.flags and muster.overrides stand for, and what a program calls them.
#pragma once

#include <string>

#include "formats/native/outline.h"

namespace muster::native {

// For the last step of `outline`, which has its links: the campaign's parameters, those of the
// steps that it follows, and its own, each in the file's order. None if its command does not ask
// for them.
ParamList params_to_pass(const Description& description, const Outline& outline,
                         Diagnostics& diagnostics);

// The option that a column of `table` sets: its heading, if an option can have that name.
const std::string& option_of_column(const ParamSpec& table, size_t column);

bool is_private(std::string_view name);  // Whether a parameter or a column is never passed.

}  // namespace muster::native

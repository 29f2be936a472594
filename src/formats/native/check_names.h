// Checks the names that a campaign gives to things.
#pragma once

#include "formats/native/description.h"

namespace muster::native {

bool is_reserved_name(std::string_view name);  // Such as `dir`.

// Reports names that are malformed, reserved or given twice.
void check_names(const Description& description, Diagnostics& diagnostics);

}  // namespace muster::native

// Lines with a checksum, so that a torn one is never believed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/fields.h"

namespace muster {

std::string sealed(const FieldWriter& fields);  // With its line end.

// Takes the first line from `text`, if it is whole.
std::optional<std::string_view> take_sealed_line(std::string_view& text);

}  // namespace muster

// Files of one record to a line, which a crash may have cut off anywhere.
//
// A record counts only once its line end is there. Where a file can also be damaged in the middle,
// each line is sealed with a checksum.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/fields.h"

namespace muster {

// Takes the first line from `text` if that line is whole, and gives it without its end.
std::optional<std::string_view> take_whole_line(std::string_view& text);

std::string sealed(const FieldWriter& fields);  // The line, its checksum and a line end.

// As take_whole_line(), but takes nothing unless the checksum fits.
std::optional<std::string_view> take_sealed_line(std::string_view& text);

}  // namespace muster

// Other tools' files are read by PyYAML, which follows YAML 1.1.
#pragma once

#include <string_view>

#include "text/python/value.h"

namespace muster::pyyaml {

// What unquoted `text` becomes: "ON" is True, "1.10" is 1.1, "010" is 8, "1:30" is 90, and "1e-5"
// is a string.
python::Value value_of(std::string_view text);

}  // namespace muster::pyyaml

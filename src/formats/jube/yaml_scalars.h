// JUBE reads YAML 1.1, and keeps what Python prints for each value.
#pragma once

#include <string>
#include <string_view>

namespace muster::jube {

// What unquoted `text` becomes: "ON" is "True", "1.10" is "1.1", "010" is "8", "1:30" is "90".
std::string as_python_prints(std::string_view text);

}  // namespace muster::jube

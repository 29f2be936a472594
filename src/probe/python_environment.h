#pragma once

#include <string>

namespace muster {

// Which Python a task would get from this shell, in words. Empty if there is none.
std::string python_environment();

}  // namespace muster

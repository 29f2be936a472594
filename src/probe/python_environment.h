#pragma once

#include <string>

namespace muster {

// Which Python a task would get from this shell, in words. Empty if there is none.
std::string python_environment();
std::string python_program();  // Only its path.

// Whether someone has chosen an environment for this shell. Conda's base is active unasked.
bool has_activated_python();

}  // namespace muster

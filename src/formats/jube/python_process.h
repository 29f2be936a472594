// One python3 for all the expressions that are beyond the native evaluator. The process starts when
// it is first needed, and ends with this one. Not thread-safe.
#pragma once

#include <string>

namespace muster::jube {

bool has_python();

// What str() gives for the expression, which can see `os` and `re`. Throws Error.
std::string ask_python(const std::string& expression);

// Ends the python3 process. The next ask_python() starts another.
void end_python();

}  // namespace muster::jube

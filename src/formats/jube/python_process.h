// One python3 for all the expressions that are beyond the native evaluator. It is started when it
// is first needed, and ends with this process. Not for several threads.
#pragma once

#include <string>

namespace muster::jube {

bool has_python();

// What str() gives for the expression, which can see `os` and `re`. Throws Error.
std::string ask_python(const std::string& expression);

// Ends it now. The next question starts another.
void end_python();

}  // namespace muster::jube

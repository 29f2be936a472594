// The modes of parameters and patterns that compute a value.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/jube/benchmark.h"
#include "formats/jube/tags.h"

namespace muster::jube {

// `script` has its parameters filled in. Python is evaluated natively, and goes to python3 only if
// that fails. Throws Error, with the reason.
std::string evaluate(Mode mode, const std::string& script, const Tags& tags = {});

// Like evaluate() for text, and for Python that can be evaluated natively. Otherwise nothing.
std::optional<std::string> evaluate_without_programs(Mode mode, const std::string& script);

// For `active` and `filter`: "true", "false" or Python. An empty condition is true. Throws Error.
bool is_true(std::string_view condition);

// The path of the shell that runs commands: JUBE_EXEC_SHELL, or /bin/sh. Throws Error.
std::string command_shell();

}  // namespace muster::jube

// Filling patterns that are known only at run time. Each function throws Failure.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "text/python/budget.h"
#include "text/python/value.h"

namespace muster::python {

// `pattern % arguments`.
std::string fill_percents(std::string_view pattern, const Value& arguments, Budget& budget);

// `pattern.format(...)`. `named` is a dict.
std::string fill_braces(std::string_view pattern, std::span<const Value> positional,
                        const Value& named, Budget& budget);

}  // namespace muster::python

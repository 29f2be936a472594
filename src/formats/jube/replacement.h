#pragma once

#include <string>
#include <string_view>

namespace muster::jube {

// As Python's re.sub(): `replacement` may have `\1`, `\g<1>`, `\g<name>` and `\n`. Throws Error.
std::string replace_matches(std::string_view text, std::string_view pattern,
                            std::string_view replacement);

}  // namespace muster::jube

// Which lists only repeat a setting.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::search {

// By the parameter's name, and by the text of its values. A name such as "run" or "fold" is a seed
// only if its values count up from 0 or 1.
bool is_seed(std::string_view name, const std::vector<std::string>& values);

}  // namespace muster::search

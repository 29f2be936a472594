#pragma once

#include <string>
#include <vector>

#include "model/gpu.h"
#include "view/text/style.h"

namespace muster {

// A bar for each card, of how full its memory is, with its load and its tasks. As many go side by
// side as it takes to need no more than `most_lines`.
std::string gpu_bars(const std::vector<Card>& cards, size_t most_lines, const Style& style);

// "3.1/24 GiB", with "?" for what is unknown.
std::string memory_text(const Card& card);
std::string load_text(const Card& card);
std::string users_text(const Card& card);

}  // namespace muster

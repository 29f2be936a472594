// What `muster gpus` prints.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "view/text/style.h"

namespace muster {

// `unlisted` has the ids of the cards whose processes are unknown.
std::string cards_text(const std::vector<Card>& cards, const std::set<std::string>& unlisted,
                       const Style& style);
std::string cards_json(const std::vector<Card>& cards, const std::set<std::string>& unlisted);

}  // namespace muster

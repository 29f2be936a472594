// What `muster gpus` prints.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/gpu.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster {

// `unlisted` has the ids of the cards whose processes are unknown.
void write_cards(const std::vector<Card>& cards, const std::set<std::string>& unlisted,
                 const Style& style, Output& output);
void write_cards_json(const std::vector<Card>& cards, const std::set<std::string>& unlisted,
                      Output& output);

}  // namespace muster

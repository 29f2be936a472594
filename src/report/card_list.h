// What `muster gpus` prints.
#pragma once

#include <vector>

#include "model/gpu.h"
#include "report/output.h"
#include "report/style.h"

namespace muster {

void write_cards(const std::vector<Card>& cards, const Style& style, Output& output);
void write_cards_json(const std::vector<Card>& cards, Output& output);

}  // namespace muster

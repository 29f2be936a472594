#pragma once

#include <string>

#include "advice/summary.h"
#include "view/text/style.h"

namespace muster {

// The first `most` findings, as whole lines. Empty if there are none.
std::string run_finding_lines(const RunAdvice& advice, size_t most, const Style& style);

std::string run_advice_text(const RunAdvice& advice, const Style& style);
std::string run_advice_json(const RunAdvice& advice);

}  // namespace muster

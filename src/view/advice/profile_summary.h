// What `muster profile` says when the command has ended.
#pragma once

#include <string>

#include "advice/advice.h"
#include "model/usage.h"
#include "view/text/style.h"

namespace muster {

std::string profile_summary(double seconds, const Usage& usage, const Trace& trace,
                            int unused_cards, const Advice& advice, const Style& style);

}  // namespace muster

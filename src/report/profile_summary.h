// What `muster profile` says when the command has ended.
#pragma once

#include <string>

#include "advice/advice.h"
#include "model/usage.h"
#include "report/style.h"

namespace muster {

std::string profile_summary(double seconds, const Usage& usage, const Trace& trace,
                            const Advice& advice, const Style& style);

// What a launcher's or a shared card's figures do not show. Whole lines, or nothing.
std::string measuring_notes(const Usage& usage);

}  // namespace muster

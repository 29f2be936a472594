#pragma once

#include <string>

#include "base/diagnostics.h"

namespace muster::htcondor {

// What this machine or cluster lacks stops a run, but not a dry run.
struct Lacks {
  Diagnostics& diagnostics;
  bool only_warns = false;

  Diagnostic& add(const SourceSpan& span, const std::string& message) const {
    return only_warns ? diagnostics.warning(span, "{}", message)
                      : diagnostics.error(span, "{}", message);
  }
};

}  // namespace muster::htcondor

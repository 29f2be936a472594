#pragma once

#include <string>
#include <utility>

#include "base/diagnostics.h"
#include "base/errors.h"

namespace muster::htcondor {

// A mistake at a place in a submit file, which ends the reading of that line or job.
class Mistake : public Error {
 public:
  Mistake(SourceSpan span, const std::string& message, std::string hint = {})
      : Error(message, std::move(hint)), span_(std::move(span)) {}

  void report(Diagnostics& diagnostics) const {
    diagnostics.error(span_, "{}", what()).hint(hint());
  }

 private:
  SourceSpan span_;
};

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

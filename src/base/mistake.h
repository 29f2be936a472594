// A mistake in one of the user's files, which ends the reading of one line, value or job.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/diagnostics.h"
#include "base/errors.h"

namespace muster {

class Mistake : public Error {
 public:
  Mistake(SourceSpan span, const std::string& message, std::string hint = {})
      : Error(message, std::move(hint)), span_(std::move(span)) {}

  // `task` is the label of the task for which a value was worked out, if that tells anything.
  void report(Diagnostics& diagnostics, std::string_view task = {}) const {
    diagnostics.error(span_, "{}{}{}", what(), task.empty() ? "" : ", for ", task).hint(hint());
  }

 private:
  SourceSpan span_;
};

// Runs `action`, and turns an Error that has no place yet into a Mistake at `span`.
template <typename Action>
auto located_at(const SourceSpan& span, const Action& action) {
  try {
    return action();
  } catch (const Mistake&) {
    throw;
  } catch (const Error& error) {
    throw Mistake(span, error.what(), error.hint());
  }
}

// Runs `action`, and reports the Mistake that it may throw. Gives whether there was none.
template <typename Action>
bool attempt(Diagnostics& diagnostics, const Action& action) {
  try {
    action();
    return true;
  } catch (const Mistake& mistake) {
    mistake.report(diagnostics);
    return false;
  }
}

}  // namespace muster

// Why a call of `ray` has failed. Ray tells that by a Python traceback.
#pragma once

#include <string>

#include "os/call.h"

namespace muster::ray {

struct Failure {
  enum class Kind {
    kNoRay,     // The request has not been taken up.
    kNoAnswer,  // It may have been.
    kNoEntry,   // For want of the right token.
    kDuplicate,
    kNoSuchJob,
    kBadRequest,
    kOther,
  };

  Kind kind = Kind::kOther;
  std::string words;  // On one line, and without secrets.
};

Failure failure_in(const os::Answer& answer);

}  // namespace muster::ray

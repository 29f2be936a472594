#pragma once

#include <cstdint>
#include <string>

#include "base/errors.h"

namespace muster::htcondor {

// Something for which HTCondor would put a job on hold.
class Hold : public Error {
 public:
  // HTCondor's numbers, which `periodic_release` may test.
  enum class Code {
    kPolicy = 3,
    kCannotExecute = 6,
    kCannotOpenOutput = 7,
    kCannotOpenInput = 8,
    kOutputTransfer = 12,
    kInputTransfer = 13,
    kBadFolder = 14,
    kCheckpoint = 36,
    kJobDuration = 46,
    kExecuteDuration = 47,
  };

  Hold(Code code, const std::string& reason, int64_t subcode = 0)
      : Error(reason), code_(code), subcode_(subcode) {}

  int64_t code() const { return static_cast<int64_t>(code_); }
  int64_t subcode() const { return subcode_; }

 private:
  Code code_;
  int64_t subcode_;
};

}  // namespace muster::htcondor

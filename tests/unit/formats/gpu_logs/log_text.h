// Reads a log that a test gives as text.
#pragma once

#include <gmock/gmock.h>

#include "base/errors.h"
#include "formats/gpu_logs/gpu_log.h"
#include "os/file.h"
#include "scratch_folder.h"

namespace muster {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;
using testing::Not;

inline GpuLog log_of(const std::string& bytes, const std::optional<std::string>& columns = {}) {
  const ScratchFolder folder;
  os::write_file(folder.path() + "/gpu.log", bytes);
  return read_gpu_log(folder.path() + "/gpu.log", columns);
}

inline std::string error_of(const std::string& bytes,
                            const std::optional<std::string>& columns = {}) {
  try {
    log_of(bytes, columns);
  } catch (const UsageError& error) {
    return error.what() + ("; " + error.hint());
  }
  return "no error";
}

}  // namespace muster

#include "cli/formats.h"

namespace muster::cli {

Format htcondor_format() {
  return {.name = "htcondor",
          .title = "an HTCondor submit file",
          .recognises = [](const std::string&, std::string_view) { return false; }};
}

}  // namespace muster::cli

#include "cli/formats.h"

namespace muster::cli {

Format jube_format() {
  return {.name = "jube",
          .title = "a JUBE definition",
          .recognises = [](const std::string&, std::string_view) { return false; }};
}

}  // namespace muster::cli

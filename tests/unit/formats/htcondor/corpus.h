#pragma once

#include <filesystem>
#include <string>

namespace muster {

// Public submit files and expressions with HTCondor's own answers. It need not be there.
inline std::string htcondor_corpus() {
  const auto here = std::filesystem::path(__FILE__).parent_path();
  return std::filesystem::weakly_canonical(here / "../../../../../shared/corpus/htcondor");
}

}  // namespace muster

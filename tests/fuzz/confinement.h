// Submit files and JUBE definitions can name commands, and most formats can name files. Random
// input must reach neither, so the linker sends Muster's calls through confinement.cpp.
#pragma once

#include <string>

namespace muster::fuzz {

// While one exists, nothing outside `folder` can be opened or created. No process can ever be
// started. Both fail with EACCES.
class Confinement {
 public:
  explicit Confinement(const std::string& folder);  // Which must outlive this.
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();
};

}  // namespace muster::fuzz

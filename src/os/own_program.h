// The program that this process runs, which may have been replaced on disk since it started.
// That is /proc/self/exe, unless the program was started as `ld.so [OPTIONS] PROGRAM`.
#pragma once

#include <string>
#include <vector>

#include "os/file.h"
#include "os/process.h"

namespace muster::os {

class OwnProgram {
 public:
  // Construct early: under a loader, this opens whichever file is at the program's path now.
  OwnProgram();

  // A path that leads to the program for as long as this object lives.
  std::string path() const;
  // How to start the program again, through the same loader if there is one.
  Spawn again(const std::vector<std::string>& arguments) const;

 private:
  std::vector<std::string> loader_;  // The loader and its options.
  Fd file_;
};

}  // namespace muster::os

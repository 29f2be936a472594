// The program that this process runs, which may have been replaced on disk since it started.
//
// That is /proc/self/exe, unless it was started as `ld.so [OPTIONS] PROGRAM`.
#pragma once

#include <string>
#include <vector>

#include "os/file.h"
#include "os/process.h"

namespace muster::os {

class OwnProgram {
 public:
  // Make it early: under a loader, it holds the file that is there now.
  OwnProgram();

  // Leads to the program for as long as this lives.
  std::string path() const;
  // How to start it again, through the same loader if there is one.
  Spawn again(const std::vector<std::string>& arguments) const;

 private:
  std::vector<std::string> loader_;  // With its options.
  Fd file_;
};

}  // namespace muster::os

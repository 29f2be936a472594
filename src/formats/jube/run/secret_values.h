// What a workpackage's parameters have fetched that is not to be recorded or shown.
#pragma once

#include <string>
#include <vector>

#include "formats/jube/parameters.h"

namespace muster::jube {

// Finds secrets by the parameters alone, and not by this process's environment, so that every
// launch gives a task the same parameters and command.
class SecretValues {
 public:
  explicit SecretValues(const Bindings& bindings);

  std::string hide_in(std::string text) const;
  std::string shown_value(const Binding& binding) const;

 private:
  std::vector<std::string> values_;  // The longest first, since one may hold another.
};

}  // namespace muster::jube

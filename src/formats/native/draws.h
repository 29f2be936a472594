#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "formats/native/description.h"

namespace muster::native {

// The values of a random parameter. Each follows from the seed, the parameter's name and the
// earlier values, so more samples leave the earlier ones as they are. Without steps or choices the
// values have six digits, so that they can be read and typed, and no two are the same.
class Draws {
 public:
  explicit Draws(const ParamSpec& param) : param_(param) {}

  python::Value operator[](int64_t index);

 private:
  double draw(uint64_t index, int attempt) const;

  const ParamSpec& param_;
  std::vector<std::string> texts_;
  std::set<std::string> used_;
};

}  // namespace muster::native

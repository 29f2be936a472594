// A task's parameters, as far as it takes to tell which tasks are alike. They keep no text.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/params.h"

namespace muster {

struct Trait {
  uint64_t name = 0;  // Both are digests.
  uint64_t value = 0;
  std::optional<double> number;  // If the value is one, and finite.
};

class Traits {
 public:
  Traits() = default;
  explicit Traits(const Params& params);
  explicit Traits(std::vector<Trait> all);

  const std::vector<Trait>& all() const { return all_; }
  // A parameter that the task lacks has the value 0.
  Trait operator[](uint64_t name) const;
  uint64_t digest() const;

 private:
  std::vector<Trait> all_;  // Sorted by name.
};

// For a digest of several values, in their order.
constexpr uint64_t mixed(uint64_t digest, uint64_t value) {
  return (digest ^ value) * 0x9e37'79b9'7f4a'7c15 + 1;
}

}  // namespace muster

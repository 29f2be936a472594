// The settings of a space in an order that no result changes.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>

#include "base/digest.h"
#include "search/sampler.h"

namespace muster::search {

// Tells when draws that only repeat earlier ones have gone on for so long that nothing new is left.
class Patience {
 public:
  void note(bool is_new) {
    misses_ = is_new ? 0 : misses_ + 1;
    found_ += is_new ? 1 : 0;
  }
  bool is_spent() const { return misses_ > kLeastMisses + kMissesPerFind * found_; }

 private:
  static constexpr int64_t kLeastMisses = 20'000;
  static constexpr int64_t kMissesPerFind = 100;

  int64_t misses_ = 0;
  int64_t found_ = 0;
};

class Sequence {
 public:
  // In a grid the last dimension varies fastest, and each must have a count(). `space` must outlive
  // the sequence.
  static Sequence grid(const Space& space) { return {space, std::nullopt}; }
  static Sequence random(const Space& space, uint64_t seed) { return {space, seed}; }

  void leave_out(const Setting& setting);
  std::optional<Setting> next();  // Never the same twice. Nothing once the space is used up.

 private:
  Sequence(const Space& space, std::optional<uint64_t> seed) : space_(&space), seed_(seed) {}

  std::optional<Setting> candidate(int64_t index) const;

  const Space* space_;
  std::optional<uint64_t> seed_;
  int64_t index_ = 0;
  Patience patience_;
  std::unordered_set<Key> taken_;
};

// A number from 0 to 1 that follows from the digested fields alone.
double unit_from(const Digester& fields);

}  // namespace muster::search

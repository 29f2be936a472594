// The versions of the code that a run's attempts have run. Each is a listing, in a file of the
// run's provenance that is named after its digest.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/origin.h"

namespace muster {

class CodeVersions {
 public:
  explicit CodeVersions(std::string run_dir) : run_dir_(std::move(run_dir)) {}

  static uint64_t id_of(const Listing& listing);  // Zero for an empty listing.
  uint64_t save(const Listing& listing);          // Gives the listing's id. Throws FatalError.

  const Listing& listing(uint64_t id);  // Empty if the run has no such version.

  // Eight digits for people, shared by versions that differ in no common file. Empty for zero.
  // Which of those versions the digits come from depends on the order of the calls.
  std::string label(uint64_t id);

 private:
  std::string path_of(uint64_t id) const;

  std::string run_dir_;
  std::map<uint64_t, Listing> listings_;
  std::map<uint64_t, std::string> labels_;
  std::vector<std::pair<std::string, Listing>>
      labelled_;  // Each label, with all its versions' files.
};

}  // namespace muster

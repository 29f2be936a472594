#pragma once

namespace muster::htcondor {

// Where a submit file's jobs go, which decides what its commands mean.
enum class Destination { kHere, kSlurm, kPool };

constexpr const char* title_of(Destination place) {
  if (place == Destination::kHere) return "this machine";
  return place == Destination::kSlurm ? "Slurm" : "HTCondor";
}

}  // namespace muster::htcondor

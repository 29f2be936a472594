// Where tasks run.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace muster {

enum class Place { kLocal, kSlurm, kHtcondor };

inline constexpr std::array<std::string_view, 3> kPlaceNames = {"local", "slurm", "htcondor"};

constexpr std::string_view name_of(Place place) { return kPlaceNames[static_cast<size_t>(place)]; }

// For people.
constexpr std::string_view title_of(Place place) {
  return place == Place::kSlurm ? "Slurm" : place == Place::kHtcondor ? "HTCondor" : "this machine";
}

inline std::optional<Place> parse_place(std::string_view name) {
  const auto* found = std::ranges::find(kPlaceNames, name);
  if (found == kPlaceNames.end()) return std::nullopt;
  return static_cast<Place>(found - kPlaceNames.begin());
}

}  // namespace muster

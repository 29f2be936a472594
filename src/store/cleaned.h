// The record of what `muster clean` has removed: a mark in each folder that has lost files.
// It is kept outside the database, since it is written beside a runner, and on a full disk.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/units.h"

namespace muster {

// The name of the mark. It is there before the first file goes, and counts even while it is empty.
inline constexpr std::string_view kCleanedMark = ".cleaned";
// Relative to the run. A run without this file has no marks, which spares a look into each folder.
inline constexpr std::string_view kCleanedFlag = ".muster/cleaned";

struct Cleaning {
  static constexpr size_t kMostNames = 1000;

  Timestamp at;
  std::string user;
  Bytes size;
  std::set<std::string> names;  // What has gone from the top of the folder, whole or in part.
  bool lacks_names = false;     // There were too many, or there was no room for them.
};

std::string encode(const Cleaning& cleaning);

// Nothing if the folder has no mark.
std::optional<Cleaning> read_cleaning(const std::string& folder);

}  // namespace muster

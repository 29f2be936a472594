#pragma once

#include "model/progress.h"
#include "text/json.h"

namespace muster {

// The field "counts", with the states that occur.
inline JsonWriter& write_counts(JsonWriter& json, const StateCounts& counts) {
  json.key("counts").begin_object();
  for (const State state : kStates) {
    if (counts[state] > 0) json.key(name_of(state)).integer(counts[state]);
  }
  return json.end_object();
}

}  // namespace muster

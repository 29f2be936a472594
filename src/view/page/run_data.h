// What a page's script is told of a run: which curves there are, and whose.
#pragma once

#include <span>
#include <string>

#include "view/page/pages.h"

namespace muster::page {

struct RunData {
  // An object with the run's `name`, its `charts`, the parameters' `choices`, and the `tasks` that
  // have started, those most worth showing first. For a written page, tasks also have their
  // `curves` and `details`, as far as there is room.
  std::string json;
  bool has_charts = false;
};

RunData data_of(const RunContent& run, std::span<const Sweep> sweeps);

}  // namespace muster::page

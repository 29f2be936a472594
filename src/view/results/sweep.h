// What a step varies and what it measures, worked out from its rows, whatever format made them.
#pragma once

#include <span>
#include <vector>

#include "view/results/groups.h"
#include "view/results/options.h"

namespace muster {

// Tasks that agree on the axes are one setting, and differ only by chance.
struct Sweep {
  size_t step = 0;
  Rows rows;
  Places axes;
  Places seeds;
  Places metrics;  // The metrics that some task has a value of.
  std::optional<size_t> side;
};

// A Sweep for each step with rows, pointing into `results`. Throws UsageError for a bad --seeds.
std::vector<Sweep> sweeps_of(const Results& results, const ResultOptions& options);
bool any_has_metrics(std::span<const Sweep> sweeps);

// Whether rows that agree on `columns` always agree on `other`.
bool determine(const Rows& rows, Places columns, size_t other);

// Those of `columns` that tell apart rows which agree on `fixed` and on the earlier `columns`.
Places telling_apart(const Rows& rows, Places fixed, const Places& columns);

// Whether `column`, like "epoch", says how far a task came and not how well it did.
bool counts_progress(const ResultColumn& column);
Places without_progress(const Results& results, Places metrics);

// Whether `column` is the one that Lightning logs for TensorBoard's sake, and has been given no
// value.
bool is_placeholder(const Results& results, size_t column);

}  // namespace muster

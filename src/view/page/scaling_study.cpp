// Tells a scaling study by its columns.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "view/page/figures.h"
#include "view/results/columns.h"

namespace muster::page {
namespace {

using Words = std::set<std::string_view>;

bool has_word(const ResultColumn& column, const Words& words) {
  const std::string name = to_lower(column.name);
  return std::ranges::any_of(split(name, '_'),
                             [&](std::string_view word) { return words.contains(word); });
}

// beNNch's tables have these columns, with model time in milliseconds and wall time in seconds.
void add_bennch_defaults(const Results& results, ResultOptions& options) {
  for (const char* name : {"num_nodes", "model_time_sim", "wall_time_sim"}) {
    if (results.find(name).empty()) return;
  }
  options.add_defaults({"scaling=num_nodes,threads_per_node=threads_per_task*tasks_per_node",
                        "time=wall_time_sim", "model-time=model_time_sim/1000",
                        "stack=network construction=wall_time_create+wall_time_connect",
                        "stack=state propagation=wall_time_sim", "phases=wall_time_phase_update",
                        "phases=wall_time_phase_collocate", "phases=wall_time_phase_communicate",
                        "phases=wall_time_phase_deliver"});
}

Places defined_columns(Results& results, const ResultOptions& options, std::string_view key) {
  Places places;
  for (const std::string& text : options.list(key)) {
    if (const auto place = define_column(results, options, key, text)) places.push_back(*place);
  }
  return places;
}

bool is_count(const Rows& rows, size_t column) {
  return std::ranges::all_of(rows, [&](const ResultRow* row) {
    return !std::holds_alternative<SharedText>((*row)[column]) || number_in((*row)[column]) > 0;
  });
}

Places resource_axes(const Results& results, std::span<const Sweep> sweeps) {
  static const Words resources = {"cores", "cpus",   "gpus",   "ngpus",    "nnodes",
                                  "nodes", "nprocs", "ntasks", "nthreads", "processes",
                                  "procs", "ranks",  "threads"};
  Places axes;
  for (const Sweep& sweep : sweeps) {
    for (const size_t axis : sweep.axes) {
      const ResultColumn& column = results.columns[axis];
      const bool is_resource =
          has_word(column, resources) || column.name == "tasks" || column.name == "tasks_per_node";
      if (is_resource && is_count(sweep.rows, axis) && std::ranges::count(axes, axis) == 0)
        axes.push_back(axis);
    }
  }
  return axes;
}

Places metrics_where(const Results& results, std::span<const Sweep> sweeps,
                     bool (*fits)(const ResultColumn&)) {
  Places places;
  for (const Sweep& sweep : sweeps) {
    for (const size_t metric : sweep.metrics) {
      if (fits(results.columns[metric]) && std::ranges::count(places, metric) == 0)
        places.push_back(metric);
    }
  }
  return places;
}

bool is_phase(const ResultColumn& column) { return has_word(column, {"phase"}); }

bool is_time(const ResultColumn& column) {
  return !is_phase(column) &&
         has_word(column, {"duration", "elapsed", "runtime", "time", "wall", "walltime"});
}

// Of several time metrics, the one that takes longest is taken for the total.
std::optional<size_t> longest_time(const Results& results, std::span<const Sweep> sweeps) {
  std::optional<size_t> longest;
  double record = 0;
  for (const size_t place : metrics_where(results, sweeps, is_time)) {
    for (const Sweep& sweep : sweeps) {
      const double mean = summarise(sweep.rows, place).mean;
      if (mean > record) std::tie(longest, record) = std::pair(place, mean);
    }
  }
  return longest;
}

}  // namespace

Scaling find_scaling(Results& results, std::span<const Sweep> sweeps, ResultOptions options) {
  const bool is_asked_for =
      std::ranges::any_of(std::initializer_list<std::string_view>{"scaling", "time", "stack",
                                                                  "phases", "model-time", "weak"},
                          [&](std::string_view key) { return !options.all(key).empty(); });
  add_bennch_defaults(results, options);
  Scaling scaling{.over = options.has("scaling") ? defined_columns(results, options, "scaling")
                                                 : resource_axes(results, sweeps),
                  .stack = defined_columns(results, options, "stack"),
                  .phases = defined_columns(results, options, "phases")};
  if (!options.has("phases")) scaling.phases = metrics_where(results, sweeps, is_phase);
  if (const auto weak = options.last("weak")) scaling.is_weak = weak == "true";
  for (const size_t place : defined_columns(results, options, "model-time"))
    scaling.model_time = place;

  std::optional<size_t> time = longest_time(results, sweeps);
  for (const size_t place : defined_columns(results, options, "time")) time = place;
  scaling.time = time.value_or(Results::kSeconds);
  if (!time && !is_asked_for && any_has_metrics(sweeps)) scaling.over.clear();

  for (const size_t axis : scaling.over) {
    if (std::ranges::all_of(sweeps, [&](const Sweep& sweep) { return is_count(sweep.rows, axis); }))
      continue;
    throw UsageError(
        fmt::format("the values of '{}' are not all positive numbers", results.columns[axis].name),
        "scaling is plotted over a count of nodes, threads or the like");
  }
  if (scaling.over.empty() && !results.rows.empty() && !options.has("scaling") && is_asked_for) {
    throw UsageError("it is not clear what this study scales over",
                     "name the parameter, as in --scaling nodes");
  }
  return scaling;
}

}  // namespace muster::page

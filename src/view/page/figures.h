// The figures of a run. Each function chooses what is worth drawing, unless the options say. A
// mistaken option throws UsageError.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/trace.h"
#include "probe/provenance/history.h"
#include "search/trials/study.h"
#include "view/page/curves.h"
#include "view/page/page.h"
#include "view/results/sweep.h"

namespace muster::page {

// Reads a task's curves from its logs, which takes time.
using CurveReader = std::function<Curves(const ResultRow& task)>;

// The columns that a scaling study is plotted from.
struct Scaling {
  Places over;  // Empty if the run is no scaling study.
  size_t time = Results::kSeconds;
  Places stack, phases;
  std::optional<size_t> model_time;
  std::optional<bool> is_weak;  // Weak in the first of `over`. If empty, parameters may tell.
};

// Adds hidden columns for formulas.
Scaling find_scaling(Results& results, std::span<const Sweep> sweeps, ResultOptions options);

Figures scaling_figures(const Results& results, std::span<const Sweep> sweeps,
                        const Scaling& scaling);
Figures sweep_figures(const Results& results, std::span<const Sweep> sweeps,
                      const ResultOptions& options);
Figures curve_figures(const Results& results, std::span<const Sweep> sweeps,
                      const ResultOptions& options, const CurveReader& read);
Figures search_figures(const search::Rule& rule, const search::Study& study);
Figures timeline_figures(const RunHistory& history, const std::vector<std::string>& steps,
                         Timestamp now);
Figures trace_figures(const Trace& trace);

}  // namespace muster::page

// The results of several runs, as one table.
#pragma once

#include <string>
#include <vector>

#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

// A name for each of these different folders: its last part, and before that as many more as it
// takes to tell it from the others.
std::vector<std::string> run_names(const std::vector<std::string>& paths);

struct NamedResults {
  std::string name;
  Results results;
};

// Adds the hidden column kSideColumn, so that options may name it for a single run too.
Results with_run_name(NamedResults run);

// The rows of all `runs`, with the column kSideColumn. Steps and columns are matched by name.
Results joined(std::vector<NamedResults> runs);

// A sentence for each column whose unit, or else whose goal, differs between the runs.
std::vector<std::string> disagreements(const Results& results);
// Throws UsageError if a column's unit differs, so that no mean can be taken across the runs.
void require_same_units(const Results& results);
// A sentence for each step in which two runs have finished one setting with the same seed. A mean
// across the runs counts that seed twice, and its spread is too small.
std::vector<std::string> repeated_seeds(const Results& results, const ResultOptions& options);

// Those of the runs' defaults for the table's shape, such as "sort=loss", on which all of them
// agree.
std::vector<std::string> shared_defaults(const std::vector<std::vector<std::string>>& defaults);

}  // namespace muster

// Columns as options name and define them. A mistake in the user's own option throws UsageError.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "view/results/options.h"
#include "view/results/results.h"

namespace muster {

// The columns that the option `key` lists.
Places listed_columns(const Results& results, const ResultOptions& options, std::string_view key);

// Those of --group-by, after the column that keeps several runs apart, unless --merge-runs is
// given.
Places group_keys(const Results& results, const ResultOptions& options);
// Those of --sort, for Results::sort().
std::vector<std::pair<size_t, bool>> sort_keys(const Results& results,
                                               const ResultOptions& options);
std::optional<size_t> best_column(const Results& results, const ResultOptions& options);

// `text` is a value of the option `key`: a column's name, a formula over columns, or
// "NAME=FORMULA". For the last two a hidden column is added.
std::optional<size_t> define_column(Results& results, const ResultOptions& options,
                                    std::string_view key, const std::string& text);

// Applies --derive, --unit and --goal.
void complete_columns(Results& results, const ResultOptions& options);

}  // namespace muster

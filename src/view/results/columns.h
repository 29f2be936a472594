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

// `text` is a value of the option `key`: a column's name, a formula over columns, or
// "NAME=FORMULA". For the last two a hidden column is added.
std::optional<size_t> define_column(Results& results, const ResultOptions& options,
                                    std::string_view key, const std::string& text);

// Applies --derive, --unit and --goal.
void complete_columns(Results& results, const ResultOptions& options);

}  // namespace muster

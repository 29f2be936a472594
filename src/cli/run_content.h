// Gathers what the page of a run shows, for `muster report` and `muster serve` alike.
#pragma once

#include <optional>
#include <string>

#include "cli/results_shared.h"

namespace muster::cli {

// The content reads through `view` and `loader`, so it must not outlive them. `visit` sees each
// task too. Throws UsageError for a mistaken option.
page::RunContent content_of(RunView& view, const RunView::Query& query,
                            const ResultOptions& options, ResultLoader& loader,
                            const ResultLoader::Visit& visit = {});

std::optional<Trace> read_trace(const std::string& task_dir);

}  // namespace muster::cli

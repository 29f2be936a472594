// The parts of pages, as HTML. Each is empty where there is nothing to say. Private to this module.
#pragma once

#include <span>
#include <string>

#include "view/page/pages.h"

namespace muster::page {

std::string outcome_section(const RunContent& run, std::span<const Sweep> sweeps, Timestamp now);
std::string search_section(const RunContent& run, Page& page);  // The page keeps its figures.
std::string failures_section(std::span<const TaskFailure> task_failures);
std::string usage_section(const RunHistory& history, const TraceReader& read);
std::string provenance_section(const RunHistory& history);

std::string finding_card(std::string_view subject, const Finding& finding);

std::string seconds_text(const Attempt& attempt);  // "-" for an attempt that has not ended.

}  // namespace muster::page

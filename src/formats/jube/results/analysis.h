// What a run's analysers have found, which is kept in analyse.xml.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "formats/jube/patterns.h"
#include "formats/jube/run/run.h"

namespace muster::jube {

// By analyser. Where iterations are pooled, one of them stands for all.
using Analysis = std::map<std::string, std::map<WorkpackageId, Cells>>;

// Analyses the workpackages that have begun. Warnings go to `diagnostics`.
Analysis analyse(const Run& run, Diagnostics& diagnostics);

std::string analysis_path(const std::string& run_dir);
void save_analysis(const Run& run, const Analysis& analysis);
std::optional<Analysis> load_analysis(const Run& run);

}  // namespace muster::jube

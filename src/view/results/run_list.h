// What `muster runs` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "view/results/run_summary.h"
#include "view/text/sheet.h"

namespace muster {

struct ListedRun {
  RunSummary summary;
  std::string folder;  // As it is shown.
  std::optional<Bytes> size;
};

Sheet run_sheet(const std::vector<ListedRun>& runs, Timestamp now);
// A line for each run. Where the style's width is too small for that, a run's folder and note get
// lines of their own.
std::string run_list_text(const std::vector<ListedRun>& runs, Timestamp now, const Style& style);
std::string run_list_json(const std::vector<ListedRun>& runs, Timestamp now);

std::string age_text(Duration age);  // In its largest unit: "40s", "12m", "5h", "3d".

}  // namespace muster

// Muster's own format of campaigns, which docs/campaigns.md describes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/native/command_line.h"
#include "model/task_source.h"

namespace muster::native {

// Both report mistakes to `diagnostics`, and give a source that may be expanded only if there are
// no errors. They throw InputError or UsageError where nothing at all can be read.
std::unique_ptr<TaskSource> read_campaign_file(const std::string& path,
                                               const std::vector<std::string>& overrides,
                                               Diagnostics& diagnostics);
std::unique_ptr<TaskSource> read_one_liner(const OneLiner& line, Diagnostics& diagnostics);

// For another format whose files are YAML, and say what a campaign can.
yaml::Node parse_file(const std::string& path, Diagnostics& diagnostics, yaml::Rules rules);
std::unique_ptr<TaskSource> read_translated(const yaml::Node& campaign, const std::string& path,
                                            Diagnostics& diagnostics);

}  // namespace muster::native

#pragma once

#include "cli/common/format.h"

namespace muster::cli {

Format native_format();

// Gives null if the file is not to be gone by.
using FileReader = std::function<std::unique_ptr<TaskSource>(
    const std::string& file, const Words& overrides, Diagnostics& diagnostics)>;

// Format::refresh, for any format whose files become campaigns.
void compare_with_file(RunView& view, bool quietly, const FileReader& read);

}  // namespace muster::cli

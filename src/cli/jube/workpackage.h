// The starter (see model/command.h) of a JUBE workpackage.
#pragma once

#include "cli/common/command.h"

namespace muster::cli {

Exit jube_workpackage_command(const Words& words);
void prepare_jube_workpackage(const Words& words);

}  // namespace muster::cli

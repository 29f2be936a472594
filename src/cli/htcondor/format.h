#pragma once

#include "cli/common/format.h"

namespace muster::cli {

Format htcondor_format();

}  // namespace muster::cli

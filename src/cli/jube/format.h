#pragma once

#include "cli/common/format.h"

namespace muster::cli {

Format jube_format();

}  // namespace muster::cli

#pragma once

#include "cli/common/format.h"

namespace muster::cli {

Format native_format();

}  // namespace muster::cli

#pragma once

#include "cli/common/format.h"

namespace muster::cli {

Format wandb_format();

}  // namespace muster::cli

#include "base/errors.h"
#include "cli/commands.h"

namespace muster::cli {

Exit plan_command(const Words&) { throw UsageError("this command is not built yet"); }

}  // namespace muster::cli

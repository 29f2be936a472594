#include "base/errors.h"
#include "cli/commands.h"

namespace muster::cli {

Exit report_command(const Words&) { throw UsageError("this command is not built yet"); }

}  // namespace muster::cli

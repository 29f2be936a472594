#include "cli/commands.h"
#include "cli/jube/subcommands.h"

namespace muster::cli {

Exit jube_command(const Words& words) { return static_cast<Exit>(jube_cli::dispatch(words)); }

}  // namespace muster::cli

#include "places/htcondor/settings.h"

#include <array>

#include <fmt/core.h>

#include "base/strings.h"
#include "places/cluster/cluster_place.h"

namespace muster::htcondor {
namespace {

constexpr std::array<KeyHint, 8> kOwnCommands = {{
    {"executable", "use 'run'"},
    {"arguments", "use 'run'"},
    {"queue", "'params' makes the tasks"},
    {"initialdir", "use 'cwd'"},
    {"output", kHintForLogs},
    {"error", kHintForLogs},
    {"log", "'muster status' tells what the event log holds"},
    {"transfer_output_files", "all that a task writes to {{dir}} comes back"},
}};

}  // namespace

std::string setting_key(std::string_view written) {
  if (!is_setting_name(written.substr(written.starts_with('+') ? 1 : 0), '.')) {
    throw Error(fmt::format("'{}' is not a command of a submit file", written),
                "write, for example, 'request_disk: 10G' or '+Project: \'\"vision\"\''");
  }
  refuse_own_setting(kOwnCommands, to_lower(written));
  return std::string(written);
}

}  // namespace muster::htcondor

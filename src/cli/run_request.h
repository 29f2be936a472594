// What a second `muster run` asks of a runner: its command line, in a form that means the same in
// another folder and on another host. It holds no secret, and no variable's value.
#pragma once

#include <string>

#include "cli/run_environment.h"
#include "cli/run_options.h"

namespace muster::cli {

// `launch` is as the file's format has completed it. Throws FatalError for a secret that is no
// variable's value, which cannot be passed on.
std::string encode_request(const RunOptions& options, const LaunchOptions& launch,
                           const ShellChoices& choices);

// The runner's own options, with those of the request in their place. Throws UsageError.
RunOptions options_for_request(const std::string& request, RunOptions options);

}  // namespace muster::cli

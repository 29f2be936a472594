// `muster jube`. Each subcommand gives the exit status, or throws.
#pragma once

#include "cli/jube/options.h"

namespace muster::cli::jube_cli {

int dispatch(const Words& words);

int run_benchmarks(const Given& given);
int continue_runs(const Given& given);
int analyse_runs(const Given& given);
int print_results(const Given& given);
int print_info(const Given& given);
int print_status(const Given& given);
int print_streams(const Given& given);
int print_logs(const Given& given);
int remove_runs(const Given& given);
int comment_runs(const Given& given);

}  // namespace muster::cli::jube_cli

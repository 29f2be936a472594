// Muster's own commands. A format may add more, in its entry of the table of formats.
#pragma once

#include <string_view>
#include <vector>

#include "cli/common/command.h"

namespace muster::cli {

Exit init_command(const Words& words);
Exit run_command(const Words& words);
Exit status_command(const Words& words);
Exit runs_command(const Words& words);
Exit serve_command(const Words& words);
Exit logs_command(const Words& words);
Exit cancel_command(const Words& words);
Exit accept_command(const Words& words);
Exit results_command(const Words& words);
Exit gpus_command(const Words& words);
Exit advise_command(const Words& words);
Exit plan_command(const Words& words);
Exit report_command(const Words& words);
Exit compare_command(const Words& words);
Exit archive_command(const Words& words);
Exit clean_command(const Words& words);
Exit profile_command(const Words& words);  // Gives the exit status of the profiled command.
Exit completion_command(const Words& words);
Exit schema_command(const Words& words);

// For the shells' scripts. The last word is the one under the cursor. Prints "WORD<tab>MEANING" for
// each way to complete that word, or exits with 1 where the word is the name of a file.
Exit complete_command(const Words& words);

std::vector<Subcommand> listed_commands();  // The commands that are meant for people.
CommandHelp help_of(const Subcommand& command);

// The choice that --format or --json makes, or "table" without either. Throws UsageError.
std::string parse_format(const std::optional<std::string>& name, bool json, const Words& choices);

// Writes to stdout, and gives kSuccess or throws.
Exit print_data(std::string_view text);

// Chooses the command, and turns an exception into a message.
Exit dispatch(const Words& words);

}  // namespace muster::cli

// What JUBE's subcommands share.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/jube/options.h"
#include "formats/jube/run/run.h"

namespace muster::cli::jube_cli {

void print_warnings(const Diagnostics& diagnostics);

inline const std::string kRule = std::string(70, '#') + "\n";
std::string boxed(const std::string& text);

// The folder among the operands, as it was written: "." if there is none. Throws UsageError.
std::string outpath_in(const Words& operands);
// The folders of the runs that --id selects. Absolute. Throws UsageError.
std::vector<std::string> selected_runs(const std::string& outpath, const Given& given);
// For commands that change a run. Throws UsageError for one that JUBE wrote.
std::unique_ptr<jube::Run> open_own_run(const std::string& run_dir);
// The ids after --workpackage. Throws UsageError for one that the run lacks.
std::vector<int64_t> named_workpackages(const jube::Run& run, const Given& given);

jube::Choices choices_of(const Given& given);
// The flags with which `muster run` reads that benchmark again, from any folder.
Words flags_for(const jube::Choices& choices, const std::string& benchmark);
// With the checks that need no run. Throws InputError or UsageError.
std::vector<jube::Configuration> read_definition(const std::string& file,
                                                 const jube::Choices& choices,
                                                 Diagnostics& diagnostics);

// Adds to a file such as run.log, with the time before each line. Leaves JUBE's own runs alone.
void add_to_log(const std::string& run_dir, std::string_view command, std::string_view text);

struct StepCounts {
  int64_t open = 0;
  int64_t waiting = 0;
  int64_t failed = 0;
  int64_t done = 0;

  int64_t all() const { return open + waiting + failed + done; }
};
std::vector<StepCounts> count_workpackages(const jube::Run& run);
std::string status_of(const jube::Run& run);  // "RUNNING", "ERROR" or "FINISHED".

}  // namespace muster::cli::jube_cli

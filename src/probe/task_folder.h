// Tells a task's own files from those that Muster puts into its folder.
#pragma once

#include <string>
#include <string_view>

namespace muster {

// In a task's folder: its logs from elsewhere, and those of earlier attempts.
inline constexpr std::string_view kLogsFolder = ".logs";
inline constexpr std::string_view kPrintedSecretsFile = ".printed";  // See printed_secrets.h.

bool is_own_log(std::string_view name);      // "stdout.log", "stderr.2.log"
bool is_musters_own(std::string_view name);  // Those, and all else that Muster puts there.
// Whether a file of this name, Muster's or a program's, tells what a task did.
bool is_task_record(std::string_view name);

// Whether earlier attempts have left anything in `dir` that another could go on from.
bool has_left_files(const std::string& dir);

// The path of an empty file that marks the attempt after `attempt` as resumed, for log readers.
std::string resume_mark(const std::string& dir, uint32_t attempt);

}  // namespace muster

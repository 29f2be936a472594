// The folders and small files that JUBE's users and their scripts know.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "formats/jube/configuration.h"
#include "formats/jube/workpackage.h"

namespace muster::jube {

// The absolute folder for runs: JUBE_BENCHMARK_OUTPATH, or else `outpath`. Throws InputError.
std::string outpath_of(const Configuration& configuration);

std::vector<int64_t> run_ids_in(const std::string& outpath);  // Ascending.
std::string run_dir_in(const std::string& outpath, int64_t id);
std::string next_run_dir_in(const std::string& outpath);

bool holds_run(const std::string& run_dir);
bool is_written_by_muster(const std::string& run_dir);

struct Timestamps {
  std::string start;
  std::string change;
};
Timestamps read_timestamps(const std::string& run_dir);
void write_timestamps(const std::string& run_dir, const Timestamps& timestamps);

std::string shared_dir_of(const Context& context, const Workpackage& workpackage);
void make_link(const std::string& target, const std::string& link);  // Keeps what is at `link`.

// What the markers in a workpackage's folder say.
enum class Standing { kOpen, kBegun, kError, kDone };
Standing standing_of(const std::string& dir);

void mark_done(const std::string& dir);
void mark_error(const std::string& dir, const std::string& reason);
void clear_error(const std::string& dir);
std::optional<std::string> error_in(const std::string& dir);
// Leaves wp_done_00 and so on for the first `count` operations, and none for the others.
void mark_operations(const std::string& dir, size_t count);

}  // namespace muster::jube

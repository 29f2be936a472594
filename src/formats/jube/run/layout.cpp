#include "formats/jube/run/layout.h"

#include <unistd.h>

#include <cerrno>

#include "base/strings.h"
#include "formats/jube/run/workpackage_log.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::jube {

std::string outpath_of(const Configuration& configuration) {
  const std::string chosen = os::variable("JUBE_BENCHMARK_OUTPATH").value_or("");
  if (!chosen.empty()) return os::real_path(expand_path(chosen));
  const std::string written = configuration.benchmark.get("outpath");
  if (written.empty()) {
    refuse(configuration.benchmark.span, "the benchmark needs an 'outpath'",
           "that is the folder for its runs, such as bench_run");
  }
  return os::real_path(os::join_path(configuration.home, expand_path(written)));
}

std::vector<int64_t> run_ids_in(const std::string& outpath) {
  std::vector<int64_t> ids;
  for (const std::string& name : os::list_folder(outpath)) {
    const auto id = parse_integer(name);
    if (id && *id >= 0 && name == pad_id(*id)) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

std::string run_dir_in(const std::string& outpath, int64_t id) {
  return os::join_path(outpath, pad_id(id));
}

std::string next_run_dir_in(const std::string& outpath) {
  const std::vector<int64_t> ids = run_ids_in(outpath);
  return run_dir_in(outpath, ids.empty() ? 0 : ids.back() + 1);
}

bool holds_run(const std::string& run_dir) { return os::exists(configuration_path(run_dir)); }

bool is_written_by_muster(const std::string& run_dir) {
  return holds_run(run_dir) && os::exists(WorkpackageLog::path_in(run_dir));
}

Timestamps read_timestamps(const std::string& run_dir) {
  Timestamps timestamps;
  for (const std::string& line :
       split_names(os::read_file(run_dir + "/timestamps").value_or(""), '\n')) {
    const std::string value(trim(line.substr(line.find(':') + 1)));
    if (line.starts_with("start:")) timestamps.start = value;
    if (line.starts_with("change:")) timestamps.change = value;
  }
  return timestamps;
}

void write_timestamps(const std::string& run_dir, const Timestamps& timestamps) {
  os::replace_file(run_dir + "/timestamps",
                   fmt::format("start: {}\nchange: {}", timestamps.start, timestamps.change));
}

std::string shared_dir_of(const Context& context, const Workpackage& workpackage) {
  const StepDefinition& step = context.benchmark.steps[workpackage.step];
  return fmt::format("{}/{}_{}", context.run_dir, step.name,
                     Scope(context, workpackage).fill_in(step.shared));
}

void make_link(const std::string& target, const std::string& link) {
  if (::symlink(target.c_str(), link.c_str()) != 0 && errno != EEXIST)
    os::throw_errno("create", link);
}

Standing standing_of(const std::string& dir) {
  if (os::exists(dir + "/done")) return Standing::kDone;
  if (os::exists(dir + "/error")) return Standing::kError;
  return os::exists(dir) ? Standing::kBegun : Standing::kOpen;
}

void mark_done(const std::string& dir) { os::write_file(dir + "/done", ""); }

void mark_error(const std::string& dir, const std::string& reason) {
  os::make_folders(dir);
  os::write_file(dir + "/error", reason + "\n");
}

void clear_error(const std::string& dir) { os::remove_file(dir + "/error"); }

std::optional<std::string> error_in(const std::string& dir) {
  const auto text = os::read_file(dir + "/error");
  return text ? std::optional<std::string>(trim(*text)) : std::nullopt;
}

void mark_operations(const std::string& dir, size_t count) {
  for (size_t operation = 0;; ++operation) {
    const std::string marker = fmt::format("{}/wp_done_{:02}", dir, operation);
    const bool exists = os::exists(marker);
    if (operation < count) {
      if (!exists) os::write_file(marker, "");
    } else if (exists) {
      os::remove_file(marker);
    } else {
      return;
    }
  }
}

}  // namespace muster::jube

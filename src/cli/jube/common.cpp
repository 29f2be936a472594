#include "cli/jube/common.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/patterns.h"
#include "formats/jube/run/layout.h"
#include "os/events.h"
#include "os/file.h"
#include "os/path.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli::jube_cli {

using namespace jube;

void print_warnings(const Diagnostics& diagnostics) {
  print_message(diagnostics.render(Style::of(STDERR_FILENO).colour));
}

std::string boxed(const std::string& text) {
  std::string box = kRule;
  for (const std::string_view line : split(text, '\n'))
    box += line.empty() ? "#\n" : fmt::format("# {}\n", line);
  return box + kRule;
}

std::string outpath_in(const Words& operands) {
  if (operands.size() > 1)
    throw UsageError(fmt::format("'{}' is one folder too many", operands[1]));
  std::string outpath = operands.empty() ? "." : operands.front();
  if (!os::is_folder(outpath)) {
    throw UsageError(fmt::format("'{}' is not a folder", outpath), "name the benchmark's outpath");
  }
  return outpath;
}

std::vector<std::string> selected_runs(const std::string& outpath, const Given& given) {
  const std::string real = os::real_path(outpath);
  std::vector<int64_t> ids = run_ids_in(real);
  std::erase_if(ids, [&](int64_t id) { return !holds_run(run_dir_in(real, id)); });
  if (ids.empty()) {
    throw UsageError(fmt::format("there is no run in '{}'", outpath),
                     holds_run(real) ? "name the folder above it, and the run with --id"
                                     : "name the benchmark's outpath");
  }
  std::vector<std::string> dirs;
  const auto add = [&](int64_t id) {
    if (std::ranges::count(dirs, run_dir_in(real, id)) == 0) dirs.push_back(run_dir_in(real, id));
  };
  for (const std::string& word : given.has("id") ? given.all("id") : Words{"last"}) {
    const int64_t id = word == "last" ? -1 : parse_integer(word).value_or(INT64_MAX);
    if (word == "all") {
      std::ranges::for_each(ids, add);
    } else if (id < 0 && id >= -std::ssize(ids)) {
      add(ids[ids.size() + id]);
    } else if (std::ranges::count(ids, id) > 0) {
      add(id);
    } else {
      throw UsageError(fmt::format("there is no run '{}' in '{}'", word, outpath),
                       fmt::format("'jube info {}' lists them", outpath));
    }
  }
  return dirs;
}

std::unique_ptr<Run> open_own_run(const std::string& run_dir) {
  if (is_written_by_muster(run_dir)) return Run::open(run_dir);
  throw UsageError(fmt::format("JUBE wrote the run in {}, and Muster only reads such runs",
                               os::short_path(run_dir)),
                   "use JUBE for it, or start a new run");
}

std::vector<int64_t> named_workpackages(const Run& run, const Given& given) {
  std::vector<int64_t> ids = given.numbers("workpackage");
  for (const int64_t id : ids) {
    if (id > UINT32_MAX || !run.graph().has(id))
      throw UsageError(fmt::format("there is no workpackage {}", id));
  }
  return ids;
}

Choices choices_of(const Given& given) {
  const Words tags = given.all("tag");
  return {{tags.begin(), tags.end()},
          given.all("include-path"),
          given.all("only-bench"),
          given.all("not-bench")};
}

Words flags_for(const Choices& choices, const std::string& benchmark) {
  Words flags = {"--only-bench=" + benchmark};
  for (const std::string& tag : choices.tags) flags.push_back("--tag=" + tag);
  for (const std::string& folder : choices.include_path) {
    const std::string flag = "--include-path=" + os::real_path(folder);
    if (std::ranges::count(flags, flag) == 0) flags.push_back(flag);
  }
  return flags;
}

std::vector<Configuration> read_definition(const std::string& file, const Choices& choices,
                                           Diagnostics& diagnostics) {
  std::vector<Configuration> configurations = configure(file, choices, diagnostics);
  for (const Configuration& configuration : configurations) {
    const Benchmark benchmark = read_benchmark(configuration.benchmark, diagnostics);
    diagnostics.throw_if_errors();
    check_analysis(benchmark, diagnostics);
  }
  return configurations;
}

void add_to_log(const std::string& run_dir, std::string_view command, std::string_view text) {
  if (!is_written_by_muster(run_dir)) return;
  const std::string time = local_time(os::wall_clock());
  std::string lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) lines += fmt::format("[{}]:INFO: {}\n", time, line);
  }
  // Results can be had from a folder that cannot be written to.
  const os::Fd file =
      os::try_open(fmt::format("{}/{}.log", run_dir, command), O_WRONLY | O_CREAT | O_APPEND);
  if (file) os::write_all(file.get(), lines);
}

std::vector<StepCounts> count_workpackages(const Run& run) {
  std::vector<StepCounts> steps(run.benchmark().steps.size());
  for (const WorkpackageId id : run.graph().all()) {
    StepCounts& counts = steps[run.graph()[id].step];
    switch (standing_of(run.dir_of(id))) {
      case Standing::kOpen: ++counts.open; break;
      case Standing::kBegun: ++counts.waiting; break;
      case Standing::kError: ++counts.failed; break;
      case Standing::kDone: ++counts.done; break;
    }
  }
  return steps;
}

std::string status_of(const Run& run) {
  bool has_error = false;
  for (const WorkpackageId id : run.graph().all()) {
    const Standing standing = standing_of(run.dir_of(id));
    has_error |= standing == Standing::kError;
    if (standing != Standing::kError &&
        (standing != Standing::kDone || run.graph().owes_children(id)))
      return "RUNNING";
  }
  return has_error ? "ERROR" : "FINISHED";
}

}  // namespace muster::cli::jube_cli

#include "formats/jube/run/run.h"

#include <cerrno>
#include <cstdio>

#include "base/strings.h"
#include "formats/jube/run/layout.h"
#include "os/events.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::jube {

Benchmark benchmark_of(const Configuration& configuration) {
  Diagnostics diagnostics;
  Benchmark benchmark = read_benchmark(configuration.benchmark, diagnostics);
  diagnostics.throw_if_errors();
  return benchmark;
}

std::unique_ptr<Run> Run::begin(Configuration configuration, const std::string& run_dir,
                                Diagnostics& diagnostics) {
  auto run = std::make_unique<Run>(std::move(configuration), run_dir);
  run->context_.start = replace_all(local_time(os::wall_clock()), " ", "T");
  run->is_new_ = run->has_new_configuration_ = true;
  run->log_.note_made(run->graph_, run->graph_.make_roots(diagnostics), std::nullopt);
  return run;
}

std::unique_ptr<Run> Run::open(const std::string& run_dir) {
  auto run = std::make_unique<Run>(load_configuration(run_dir), run_dir);
  run->log_.replay(run->graph_);
  return run;
}

Run::Run(Configuration configuration, const std::string& run_dir)
    : configuration_(std::move(configuration)),
      context_{benchmark_of(configuration_), configuration_.tags, configuration_.home, run_dir,
               replace_all(read_timestamps(run_dir).start, " ", "T")},
      graph_(context_),
      log_(context_) {}

Ids Run::make_children(WorkpackageId parent, Diagnostics& diagnostics) {
  Ids made = graph_.make_children(parent, diagnostics);
  log_.note_made(graph_, made, parent);
  return made;
}

void Run::restart(WorkpackageId id) {
  graph_.restart(id);
  log_.note_restart(id);
}

void Run::take_analysis(const Configuration& newer) {
  const std::string before = configuration_text(configuration_, context_.run_dir);
  jube::take_analysis(configuration_, newer);
  has_new_configuration_ |= before != configuration_text(configuration_, context_.run_dir);
  // Only the analysis is replaced, since workpackages point into the rest of the benchmark.
  Benchmark benchmark = benchmark_of(configuration_);
  context_.benchmark.pattern_sets = std::move(benchmark.pattern_sets);
  context_.benchmark.analysers = std::move(benchmark.analysers);
  context_.benchmark.results = std::move(benchmark.results);
}

void Run::set_comment(const std::string& comment) {
  std::vector<Element>& children = configuration_.benchmark.children;
  std::erase_if(children, [](const Element& child) { return child.name == "comment"; });
  children.insert(children.begin(), {"comment", comment});
  context_.benchmark.comment = comment;
  has_new_configuration_ = true;
}

void Run::save() { save_in(context_.run_dir); }

bool Run::claim_folder() {
  const std::string draft =
      fmt::format("{}/.new-{:x}", os::parent_of(context_.run_dir), os::random_number());
  os::make_folders(draft);
  save_in(draft);
  if (std::rename(draft.c_str(), context_.run_dir.c_str()) == 0) return true;
  const int error = errno;
  os::remove_tree(draft);
  errno = error;
  if (error != ENOTEMPTY && error != EEXIST) os::throw_errno("create", context_.run_dir);
  return false;
}

// The configuration comes last, since that is what makes the folder a run.
void Run::save_in(const std::string& dir) {
  if (std::exchange(is_new_, false)) {
    if (!holds_run(dir)) os::remove_file(WorkpackageLog::path_in(dir));
    const std::string start = replace_all(context_.start, "T", " ");
    write_timestamps(dir, {start, start});
  }
  log_.save(dir);
  if (std::exchange(has_new_configuration_, false)) {
    os::replace_file(configuration_path(dir), configuration_text(configuration_, context_.run_dir));
  }
}

}  // namespace muster::jube

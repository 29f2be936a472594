// The subcommands that only look: `jube info`, `status`, `output` and `log`.
#include <set>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/jube/common.h"
#include "cli/jube/subcommands.h"
#include "formats/jube/results/stored_runs.h"
#include "formats/jube/results/tables.h"
#include "formats/jube/run/layout.h"
#include "os/file.h"
#include "os/path.h"
#include "view/text/output.h"

namespace muster::cli::jube_cli {
namespace {

using namespace jube;
using Values = std::vector<std::pair<std::string, std::string>>;

constexpr size_t kLineWidth = 80;

std::string list_of(const Tags& tags) { return join({tags.begin(), tags.end()}, ","); }

std::string list_of_runs(const std::string& outpath) {
  TextRows rows = {{"id", "name", "started", "last change", "comment", "tags"}};
  for (const int64_t id : run_ids_in(outpath)) {
    const std::string dir = os::real_path(run_dir_in(outpath, id));
    if (!holds_run(dir)) continue;
    const Configuration configuration = load_configuration(dir);
    const Element* comment = find_named(configuration.benchmark.children, "comment");
    const Timestamps times = read_timestamps(dir);
    rows.push_back({std::to_string(id), configuration.benchmark.get("name"), times.start,
                    times.change, std::string(comment != nullptr ? trim(comment->text) : ""),
                    list_of(configuration.tags)});
  }
  if (rows.size() == 1) return fmt::format("No Benchmarks found in \"{}\"\n", outpath);
  return boxed(fmt::format("Benchmarks found in \"{}\":", outpath)) + lay_out(rows, {.indent = 1}) +
         "\n";
}

std::string last_finished(const Run& run, size_t step) {
  int64_t latest_ns = 0;
  for (const WorkpackageId id : run.graph().of_step(step)) {
    latest_ns = std::max(latest_ns, os::modified_ns(run.dir_of(id) + "/done"));
  }
  return latest_ns == 0 ? "" : local_time(file_time(latest_ns));
}

std::string description_of(const Run& run) {
  const Benchmark& benchmark = run.benchmark();
  const std::vector<StepCounts> counts = count_workpackages(run);
  TextRows rows = {{"step name", "depends", "#work", "#error", "#done", "last finished"}};
  for (size_t index = 0; index < counts.size(); ++index) {
    const StepDefinition& step = benchmark.steps[index];
    Words depends;
    for (const size_t parent : step.depends) depends.push_back(benchmark.steps[parent].name);
    const int64_t all = counts[index].all();
    rows.push_back({step.name, join(depends, ", "),
                    step.iterations > 1
                        ? fmt::format("{}*{}", all / step.iterations, step.iterations)
                        : std::to_string(all),
                    std::to_string(counts[index].failed), std::to_string(counts[index].done),
                    last_finished(run, index)});
  }
  const Context& context = run.context();
  const Timestamps times = read_timestamps(context.run_dir);
  return boxed(fmt::format("{} id:{} tags:{}\n\n{}", benchmark.name, context.id(),
                           list_of(context.tags), benchmark.comment)) +
         fmt::format(
             "  Directory: {}\n\n    Started: {}\nLast change: {}\n\n{}\n\n--- Benchmark {} "
             "---\n\n{}",
             context.run_dir, times.start, times.change, lay_out(rows, {.indent = 1}),
             status_of(run) == "FINISHED" ? "finished" : "not finished!", kRule);
}

Values values_of(const Run& run, WorkpackageId id) {
  const Scope scope(run.context(), run.graph()[id]);
  Values values;
  for (const Binding& binding : run.graph()[id].bindings)
    values.emplace_back(binding.name(), binding.value());
  for (const std::string& name : scope.variable_names())
    values.emplace_back(name, unescape(scope(name).value_or("")));
  return values;
}

std::string table_of_parameters(const Run& run, const Ids& ids, const TableLayout& layout) {
  TextRows rows = {{"id"}};
  for (const WorkpackageId id : ids) {
    Words row = {std::to_string(id)};
    Words& names = rows.front();
    for (auto& [name, value] : values_of(run, id)) {
      const size_t place = std::find(names.begin() + 1, names.end(), name) - names.begin();
      if (place == names.size()) names.push_back(name);
      row.resize(names.size());
      row[place] = std::move(value);
    }
    rows.push_back(std::move(row));
  }
  for (Words& row : rows) row.resize(rows.front().size());
  return lay_out(rows, layout) + "\n";
}

std::string wrapped(const std::set<std::string>& names) {
  Words lines(1);
  for (const std::string& name : names) {
    const std::string word = name + (name == *names.rbegin() ? "" : ",");
    if (!lines.back().empty() && lines.back().size() + 1 + word.size() > kLineWidth)
      lines.emplace_back();
    lines.back() += (lines.back().empty() ? "" : " ") + word;
  }
  return join(lines, "\n");
}

std::string description_of(const Run& run, const std::string& title, const Ids& ids) {
  TextRows rows = {{"id", "started?", "error?", "done?", "work_dir"}};
  std::set<std::string> names;
  std::string parameters;
  std::string errors;
  for (const WorkpackageId id : ids) {
    const Standing standing = standing_of(run.dir_of(id));
    rows.push_back({std::to_string(id), fmt::format("{}", standing != Standing::kOpen),
                    fmt::format("{}", standing == Standing::kError),
                    fmt::format("{}", standing == Standing::kDone),
                    work_dir_of(run.context(), run.graph()[id])});
    parameters += fmt::format(" ID: {}\n", id);
    for (const auto& [name, value] : values_of(run, id)) {
      names.insert(name);
      parameters += fmt::format("  {}: {}\n", name, value);
    }
    parameters += '\n';
    if (const auto reason = error_in(run.dir_of(id)))
      errors += fmt::format(">>> {}:\n{}\n", id, *reason);
  }
  return fmt::format("{}Workpackages:\n{}\nAvailable parameter:\n{}\n\nParameterization:\n{}{}{}",
                     boxed(run.benchmark().name + " " + title), lay_out(rows, {.indent = 1}),
                     wrapped(names), parameters, errors.empty() ? "" : "!!! Errors found !!!:\n",
                     errors);
}

// The workpackages that --step and --workpackage select, by step.
std::vector<std::pair<size_t, Ids>> selected_workpackages(const Run& run, const Given& given) {
  const Words steps = names_of(run.benchmark().steps);
  const std::vector<int64_t> wanted = named_workpackages(run, given);
  std::vector<std::pair<size_t, Ids>> selected;
  for (const std::string& name : given.all("step").empty() ? steps : given.all("step")) {
    const size_t step = std::ranges::find(steps, name) - steps.begin();
    if (step == steps.size())
      throw UsageError(fmt::format("there is no step called '{}'", name), suggest(name, steps));
    Ids ids = run.graph().of_step(step);
    std::erase_if(ids, [&](WorkpackageId id) {
      return !wanted.empty() && std::ranges::count(wanted, id) == 0;
    });
    if (wanted.empty() || !ids.empty()) selected.emplace_back(step, std::move(ids));
  }
  return selected;
}

}  // namespace

int print_info(const Given& given) {
  const std::string outpath = outpath_in(given.operands());
  const bool wants_csv = given.has("csv-parametrization");
  const bool wants_details =
      given.has("step") || given.has("workpackage") || given.has("parametrization") || wants_csv;
  if (!given.has("id") && !wants_details) {
    print_output(list_of_runs(outpath));
    return 0;
  }
  for (const std::string& dir : selected_runs(outpath, given)) {
    const auto run = open_any_run(dir);
    if (!wants_details) {
      print_output(description_of(*run));
      continue;
    }
    for (const auto& [step, ids] : selected_workpackages(*run, given)) {
      if (wants_csv) {
        print_output(table_of_parameters(
            *run, ids, {TableStyle::kCsv, given.one("csv-parametrization").value_or(",")}));
      } else if (given.has("parametrization")) {
        print_output(table_of_parameters(*run, ids, {.indent = 1}));
      } else {
        print_output(description_of(*run, "Step: " + run->benchmark().steps[step].name, ids));
      }
    }
  }
  return 0;
}

int print_status(const Given& given) {
  for (const std::string& dir : selected_runs(outpath_in(given.operands()), given))
    print_output(status_of(*open_any_run(dir)) + "\n");
  return 0;
}

int print_streams(const Given& given) {
  const std::string only = given.one("only").value_or("");
  if (!only.empty() && only != "stdout" && only != "stderr")
    throw UsageError("--only takes stdout or stderr");
  for (const std::string& dir : selected_runs(outpath_in(given.operands()), given)) {
    const auto run = open_any_run(dir);
    for (const auto& [step, ids] : selected_workpackages(*run, given)) {
      Words names;
      for (const Operation& operation : run->benchmark().steps[step].operations) {
        if (only != "stderr" && std::ranges::count(names, operation.stdout_file) == 0)
          names.push_back(operation.stdout_file);
        if (only != "stdout" && std::ranges::count(names, operation.stderr_file) == 0)
          names.push_back(operation.stderr_file);
      }
      for (const WorkpackageId id : ids) {
        const Workpackage& workpackage = run->graph()[id];
        for (const std::string& name : names) {
          const std::string path = os::join_path(work_dir_of(run->context(), workpackage),
                                                 Scope(run->context(), workpackage).fill_in(name));
          if (os::exists(path))
            print_output(path + "\n" +
                         (given.has("display") ? os::read_file(path).value_or("") : ""));
        }
      }
    }
  }
  return 0;
}

int print_logs(const Given& given) {
  const Words all = {"parse", "run", "continue", "analyse", "result"};
  for (const std::string& dir : selected_runs(outpath_in(given.operands()), given)) {
    for (const std::string& command : given.has("command") ? given.all("command") : all) {
      const std::string path = fmt::format("{}/{}.log", dir, command);
      if (const auto text = os::read_file(path)) {
        print_output(fmt::format("BenchmarkID: {} | Log: {}\n{}\n",
                                 parse_integer(os::name_of(dir)).value_or(0), os::short_path(path),
                                 *text));
      } else if (given.has("command")) {
        throw UsageError(fmt::format("there is no {}", os::short_path(path)),
                         suggest(command, all));
      }
    }
  }
  return 0;
}

}  // namespace muster::cli::jube_cli

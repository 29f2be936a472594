// `jube analyse` and `jube result`.
#include "cli/jube/results.h"

#include <unistd.h>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/jube/common.h"
#include "cli/jube/subcommands.h"
#include "formats/jube/results/database.h"
#include "formats/jube/results/stored_runs.h"
#include "formats/jube/results/tables.h"
#include "formats/jube/run/layout.h"
#include "formats/jube/run/task_values.h"
#include "os/file.h"
#include "os/path.h"
#include "view/text/output.h"

namespace muster::cli::jube_cli {
namespace {

using namespace jube;

struct Wishes {
  Words only;
  Words selected;
  Words excluded;
  std::optional<TableStyle> style;
  bool has_several_runs = false;
};

bool may_write(const Run& run) {
  const std::string& dir = run.context().run_dir;
  return is_written_by_muster(dir) && ::access(dir.c_str(), W_OK) == 0;
}

// The results of one run after another. Tables of one name become one.
class Collection {
 public:
  explicit Collection(Wishes wishes) : wishes_(std::move(wishes)) {}

  void add(const Run& run, const Analysis& analysis) {
    Diagnostics diagnostics;
    for (Result result : run.benchmark().results) {
      names_.push_back(result.name);
      if (!wishes_.only.empty() && std::ranges::count(wishes_.only, result.name) == 0) continue;
      result.style = wishes_.style.value_or(result.style);
      Sheet sheet = make_sheet(run, analysis, result, diagnostics);
      if (may_write(run)) store(run, result, sheet);
      if (result.is_database) {
        fill_database(run, result, sheet);
        continue;
      }
      choose_columns(sheet, wishes_.selected, wishes_.excluded);
      auto table = std::ranges::find(tables_, result.name,
                                     [](const auto& entry) { return entry.first.name; });
      if (table == tables_.end()) table = tables_.emplace(table, result, Sheet());
      if (wishes_.has_several_runs) {
        append_run(table->second, sheet, run.context().id());
      } else {
        table->second = std::move(sheet);
      }
    }
    print_warnings(diagnostics);
  }

  std::string text() const {
    for (const std::string& name : wishes_.only) {
      if (std::ranges::count(names_, name) > 0) continue;
      throw UsageError(fmt::format("there is no result called '{}'", name), suggest(name, names_));
    }
    std::string text = database_notes_;
    for (const auto& [result, sheet] : tables_) text += table_text(sheet, result) + "\n";
    // What is redirected to a CSV file ends with its last row.
    if (!tables_.empty() && tables_.back().first.style == TableStyle::kCsv) text.pop_back();
    return text;
  }

 private:
  static void store(const Run& run, const Result& result, const Sheet& sheet) {
    const Context& context = run.context();
    const std::string dir =
        result.result_dir.empty()
            ? context.run_dir + "/result"
            : run_dir_in(os::join_path(context.home, expand_path(result.result_dir)), context.id());
    const std::string path = fmt::format("{}/{}.dat", dir, result.name);
    os::make_folders(dir);
    if (result.is_database) {
      os::remove_file(path);
      add_to_database(path, result.name, sheet);
    } else {
      os::replace_file(path, table_text(sheet, result));
    }
    add_to_log(context.run_dir, "result", "wrote " + path);
  }

  void fill_database(const Run& run, const Result& result, const Sheet& sheet) {
    if (result.database_file.empty()) return;
    add_to_database(os::real_path(expand_path(result.database_file)), result.name, sheet);
    database_notes_ +=
        fmt::format("Database location of id {}: {}\n", run.context().id(), result.database_file);
  }

  Wishes wishes_;
  Words names_;
  std::vector<std::pair<Result, Sheet>> tables_;
  std::string database_notes_;
};

std::unique_ptr<Run> open_updated(const std::string& dir, const Given& given) {
  auto run = open_any_run(dir);
  const auto file = given.one("update");
  if (!file) return run;
  Choices choices = choices_of(given);
  choices.tags.insert(run->context().tags.begin(), run->context().tags.end());
  Diagnostics diagnostics;
  const std::vector<Configuration> newer = configure(*file, choices, diagnostics);
  const auto same = std::ranges::find(newer, run->benchmark().name, [](const Configuration& one) {
    return one.benchmark.get("name");
  });
  run->take_analysis(same != newer.end() ? *same : newer.front());
  check_analysis(run->benchmark(), diagnostics);
  print_warnings(diagnostics);
  if (may_write(*run)) {
    run->save();
    write_missing_task_values(*run);
  }
  return run;
}

std::optional<TableStyle> style_of(const Given& given) {
  const Words styles = {"csv", "pretty", "aligned"};
  const auto name = given.one("style");
  if (!name) return std::nullopt;
  const auto found = std::ranges::find(styles, *name);
  if (found == styles.end())
    throw UsageError(fmt::format("unknown style '{}'", *name), suggest(*name, styles));
  return static_cast<TableStyle>(found - styles.begin());
}

}  // namespace

Analysis analyse_anew(const Run& run) {
  Diagnostics diagnostics;
  Analysis analysis = analyse(run, diagnostics);
  print_warnings(diagnostics);
  if (may_write(run)) save_analysis(run, analysis);
  add_to_log(run.context().run_dir, "analyse", diagnostics.render() + "analysed");
  return analysis;
}

std::string results_of(const Run& run, const Analysis& analysis) {
  Collection collection({});
  collection.add(run, analysis);
  return collection.text();
}

int analyse_runs(const Given& given) {
  for (const std::string& dir : selected_runs(outpath_in(given.operands()), given)) {
    const auto run = open_updated(dir, given);
    print_output(boxed(fmt::format("Analyse benchmark \"{}\" id: {}", run->benchmark().name,
                                   run->context().id())) +
                 ">>> Start analyse\n");
    analyse_anew(*run);
    print_output(">>> Analyse finished\n");
    if (may_write(*run)) {
      print_output(
          fmt::format(">>> Analyse data storage: {}\n", os::short_path(analysis_path(dir))));
    } else {
      print_message(
          "this run is only read, so nothing was stored; 'jube result -a' shows the new values\n");
    }
    print_output(kRule);
  }
  return 0;
}

int print_results(const Given& given) {
  std::vector<std::string> dirs = selected_runs(outpath_in(given.operands()), given);
  for (const int64_t most : given.numbers("num"))
    dirs.erase(dirs.begin(), dirs.end() - std::min(most, std::ssize(dirs)));
  if (given.has("reverse")) std::ranges::reverse(dirs);

  Collection collection({given.all("only"), given.all("select"), given.all("exclude"),
                         style_of(given), dirs.size() > 1});
  for (const std::string& dir : dirs) {
    const auto run = open_updated(dir, given);
    const auto stored = given.has("analyse") ? std::nullopt : load_analysis(*run);
    collection.add(*run, stored ? *stored : analyse_anew(*run));
  }
  print_output(collection.text());
  return 0;
}

}  // namespace muster::cli::jube_cli

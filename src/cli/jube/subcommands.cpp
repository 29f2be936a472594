#include "cli/jube/subcommands.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/element.h"
#include "view/text/output.h"

namespace muster::cli::jube_cli {
namespace {

using enum Option::Takes;

struct Subcommand {
  std::string name;
  int (*run)(const Given& given);
  std::string_view operands;
  std::string_view summary;
  std::vector<Option> options;
};

constexpr Option kIds = {'i', "id", kSome, "ID", "Runs: numbers, 'last' (the default) or 'all'"};
constexpr Option kTags = {'t', "tag", kSome, "TAG", "Tags to set"};
constexpr Option kIncludePath = {'\0', "include-path", kSome, "DIR", "Folders with included files"};
constexpr Option kUpdate = {'u', "update", kOne, "FILE", "Take patterns and tables from this file"};
constexpr Option kAnalyse = {'a', "analyse", kNothing, "", "Also analyse"};
constexpr Option kResult = {'r', "result", kNothing, "", "Also analyse and print the tables"};
constexpr Option kExit = {'e', "exit", kNothing, "", "Stop at the first error, with status 1"};
constexpr Option kStill = {'\0', "hide-animation", kNothing, "", "Show no progress bar"};
constexpr Option kJobs = {'j', "jobs", kOne, "N", "N workpackages at once"};
constexpr Option kWorkpackages = {'w', "workpackage", kSome, "ID", "Only these workpackages"};

const std::vector<Subcommand>& subcommands() {
  static const std::vector<Subcommand> all = {
      {"run",
       run_benchmarks,
       "FILE...",
       "Start a new run, and take it as far as it goes without waiting",
       {kTags,
        kIncludePath,
        {'\0', "only-bench", kSome, "NAME", "Run only these benchmarks"},
        {'\0', "not-bench", kSome, "NAME", "Leave these out"},
        {'i', "id", kSome, "ID", "The new run's id"},
        {'m', "comment", kOne, "TEXT", "Its comment"},
        {'o', "outpath", kOne, "DIR", "The folder for it"},
        kExit,
        kAnalyse,
        kResult,
        kStill,
        kJobs}},
      {"continue",
       continue_runs,
       "[DIR]",
       "Take a run further, without waiting",
       {kIds, kExit, kAnalyse, kResult, kStill, kJobs}},
      {"analyse",
       analyse_runs,
       "[DIR]",
       "Apply the patterns",
       {kIds, kUpdate, kIncludePath, kTags}},
      {"result",
       print_results,
       "[DIR]",
       "Print the tables, and fill the databases",
       {kIds,
        {'a', "analyse", kNothing, "", "Analyse again first"},
        kUpdate,
        kIncludePath,
        kTags,
        {'o', "only", kSome, "NAME", "Only these tables"},
        {'s', "style", kOne, "STYLE", "pretty, csv or aligned"},
        {'r', "reverse", kNothing, "", "The latest run first"},
        {'n', "num", kOne, "N", "Only the last N runs"},
        {'\0', "select", kSome, "COLUMN", "Only these columns"},
        {'\0', "exclude", kSome, "COLUMN", "Not these columns"}}},
      {"info",
       print_info,
       "[DIR]",
       "List the runs, or describe one",
       {{'i', "id", kSome, "ID", "Runs: numbers, 'last' or 'all'"},
        {'s', "step", kAny, "STEP", "The workpackages of these steps, or of all"},
        {'w', "workpackage", kAny, "ID", "These workpackages, or all"},
        {'p', "parametrization", kNothing, "", "Only their parameters, as a table"},
        {'c', "csv-parametrization", kOneOrNone, "[SEP]", "The same as CSV"}}},
      {"status", print_status, "[DIR]", "Print RUNNING, ERROR or FINISHED", {kIds}},
      {"output",
       print_streams,
       "[DIR]",
       "Print the paths of stdout and stderr",
       {kIds,
        {'s', "step", kSome, "STEP", "Only of these steps"},
        kWorkpackages,
        {'d', "display", kNothing, "", "Also their content"},
        {'o', "only", kOne, "STREAM", "stdout or stderr"}}},
      {"log",
       print_logs,
       "[DIR]",
       "Print what earlier commands did",
       {kIds, {'c', "command", kSome, "NAME", "Only the logs of these"}}},
      {"remove",
       remove_runs,
       "[DIR]",
       "Delete runs, or have workpackages run again",
       {kIds, kWorkpackages, {'f', "force", kNothing, "", "Do not ask"}}},
      {"comment",
       comment_runs,
       "TEXT [DIR]",
       "Change a run's comment",
       {kIds, {'a', "append", kNothing, "", "Add to it"}}},
  };
  return all;
}

const std::vector<Option>& general_options() {
  static const std::vector<Option> all = {
      {'h', "help", kNothing, "", "Explain the command"},
      {'V', "version", kNothing, "", "Print the release of JUBE that is followed"},
      {'\0', "debug", kNothing, "", "With 'run': expand, but write and run nothing"},
      {'v', "verbose", kNothing, "", "Tell of each workpackage"},
      {'\0', "force", kNothing, "", "Accepted, and of no effect"},
      {'\0', "strict", kNothing, "", "Likewise"},
      {'\0', "devel", kNothing, "", "Likewise"}};
  return all;
}

std::string overview() {
  std::string text =
      "Runs JUBE's benchmarks.\n\nUsage: jube [OPTIONS] COMMAND [ARGUMENTS]\n\nCommands:\n";
  for (const Subcommand& command : subcommands())
    text += fmt::format("  {:9} {}\n", command.name, command.summary);
  return text + "\nOptions:\n" + describe(general_options());
}

const Subcommand& find_subcommand(const std::string& name) {
  const Subcommand* found = jube::find_named(subcommands(), name == "analyze" ? "analyse" : name);
  if (found != nullptr) return *found;
  throw UsageError(fmt::format("unknown command 'jube {}'", name),
                   suggest(name, jube::names_of(subcommands())));
}

}  // namespace

int dispatch(const Words& words) {
  const auto name =
      std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
  const Given general(general_options(), {words.begin(), name});
  if (general.has("version")) {
    print_output("JUBE, version 2.7.1 (Muster)\n");
    return 0;
  }
  if (name == words.end() || (*name == "help" && name + 1 == words.end())) {
    print_output(overview());
    return 0;
  }
  if (*name == "help") return dispatch({name[1], "--help"});

  const Subcommand& command = find_subcommand(*name);
  std::vector<Option> options = command.options;
  options.push_back(general_options().front());
  const std::string help = fmt::format("{}.\n\nUsage: jube {} {} [OPTIONS]\n\n{}", command.summary,
                                       command.name, command.operands, describe(options));
  Words rest(name + 1, words.end());
  for (const Option& option : general_options()) {
    if (!general.has(option.name) || (option.name != "debug" && option.name != "verbose")) continue;
    if (option.name == "debug" && command.name != "run")
      throw UsageError("--debug goes only with 'run'");
    options.push_back(option);
    rest.insert(rest.begin(), fmt::format("--{}", option.name));
  }
  const Given given(options, rest);
  if (!given.has("help") && !general.has("help")) return command.run(given);
  print_output(help);
  return 0;
}

}  // namespace muster::cli::jube_cli

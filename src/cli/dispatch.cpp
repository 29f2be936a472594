#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/diagnostics.h"
#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "engine/job/job.h"
#include "exec/supervisor.h"
#include "os/file.h"
#include "os/process.h"
#include "report/output.h"
#include "report/style.h"

namespace muster::cli {
namespace {

struct Command {
  std::string_view name;
  Exit (*run)(const Words& words);
  std::string_view summary;  // None for those that only Muster itself runs.
};

constexpr std::array<Command, 15> kCommands = {{
    {"run", run_command, "Run or resume a campaign"},
    {"status", status_command, "Show progress, failures and why tasks wait"},
    {"logs", logs_command, "Print or follow the output of tasks"},
    {"cancel", cancel_command, "End a run or some of its tasks"},
    {"results", results_command, "Print parameters and metrics as a table, CSV or JSON"},
    {"report", report_command, "Write a page with a run's tables, plots and advice"},
    {"compare", compare_command, "Show what has changed between two runs"},
    {"archive", archive_command, "Pack a run's definition, logs, results and provenance"},
    {"advise", advise_command, "Say why tasks were slow, or explain a GPU log"},
    {"profile", profile_command, "Measure one command"},
    {"gpus", gpus_command, "Show the cards, their load and who holds them"},
    {"plan", plan_command, "Choose batches, GPUs and loss weights for multi-task training"},
    {"jube", jube_command, "JUBE's command line"},
    {"htcondor-job", htcondor_job_command},
    {"jube-workpackage", jube_workpackage_command},
}};

std::string overview() {
  std::string text =
      "Muster runs campaigns of experiments, and never loses or repeats work.\n\n"
      "Usage: muster COMMAND [ARGUMENTS]\n\nCommands:\n";
  for (const Command& command : kCommands) {
    if (!command.summary.empty()) text += fmt::format("  {:9} {}\n", command.name, command.summary);
  }
  return text +
         "\nTry: muster run -p n=1,2,3 -- echo {{n}}\n"
         "'muster COMMAND --help' explains a command, and 'muster --version' gives the version.\n";
}

Exit print(const std::string& text) {
  Output output;
  output.write(text);
  output.flush();
  return Exit::kSuccess;
}

Exit choose_and_run(const Words& words) {
  if (words.empty()) {
    print_message(overview());
    return Exit::kBadInput;
  }
  const std::string& name = words.front();
  if (name == kSupervisorCommand && words.size() == 2) {
    supervise(words[1]);
    return Exit::kSuccess;
  }
  if (name == "job" && words.size() >= 3 && parse_integer(words[2])) {
    return static_cast<Exit>(run_job(words[1],
                                     static_cast<int>(parse_integer(words[2]).value_or(0)),
                                     words.size() > 3 ? words[3] : ""));
  }
  if (name == "help" && words.size() > 1) return choose_and_run({words[1], "--help"});
  if (name == "help" || name == "--help" || name == "-h") return print(overview());
  if (name == "--version") return print("muster " MUSTER_VERSION "\n");

  const auto* command = std::ranges::find(kCommands, name, &Command::name);
  if (command == kCommands.end()) {
    Words names;
    for (const Command& known : kCommands) {
      if (!known.summary.empty()) names.emplace_back(known.name);
    }
    throw UsageError(
        fmt::format("unknown command '{}'", name),
        os::exists(name) ? fmt::format("try 'muster run {}'", name) : suggest(name, names));
  }
  // Each supervisor takes two descriptors. What runs a user's command must leave all as it was.
  if (name != "profile" && !command->summary.empty()) os::raise_file_limit();
  return command->run({words.begin() + 1, words.end()});
}

}  // namespace

Exit dispatch(const Words& words) {
  const auto fail = [](Exit status, std::string_view message, std::string_view hint) {
    print_message(Style::of(STDERR_FILENO).error(message, hint));
    return status;
  };
  try {
    return choose_and_run(words);
  } catch (const HelpShown&) {
    return Exit::kSuccess;
  } catch (const InputError& error) {
    print_message(error.diagnostics().render(Style::of(STDERR_FILENO).colour));
    return Exit::kBadInput;
  } catch (const UsageError& error) {
    return fail(Exit::kBadInput, error.what(), error.hint());
  } catch (const Error& error) {
    return fail(Exit::kCannotGoOn, error.what(), error.hint());
  } catch (const std::bad_alloc&) {
    return fail(Exit::kCannotGoOn, "Muster has run out of memory", "the run can be resumed");
  } catch (const std::exception& error) {
    return fail(Exit::kCannotGoOn, error.what(), "the run can be resumed");
  }
}

}  // namespace muster::cli

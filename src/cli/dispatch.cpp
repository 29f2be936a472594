#include <unistd.h>

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/core.h>

#include "base/diagnostics.h"
#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/embedded.h"
#include "cli/formats.h"
#include "cli/help.h"
#include "cli/notice.h"
#include "os/file.h"
#include "os/process.h"
#include "places/table/table.h"
#include "view/text/output.h"
#include "view/text/style.h"
#include "worker/supervisor/starter.h"
#include "worker/supervisor/supervisor.h"

namespace muster::cli {
namespace {

constexpr auto kCommands = std::to_array<Subcommand>({
    {"init", init_command, "Write a campaign file to start from"},
    {"run", run_command, "Run or resume a campaign"},
    {"status", status_command, "Show progress, failures and why tasks wait"},
    {"runs", runs_command, "List your runs, wherever they are"},
    {"serve", serve_command, "Watch runs in a browser, with their curves"},
    {"logs", logs_command, "Print or follow the output of tasks"},
    {"cancel", cancel_command, "End a run or some of its tasks"},
    {"accept", accept_command, "Keep stale tasks, for a change that does not matter"},
    {"results", results_command, "Print parameters and metrics as a table, CSV or JSON"},
    {"report", report_command, "Write a page with a run's tables, plots and advice"},
    {"compare", compare_command, "Show what has changed between two runs"},
    {"archive", archive_command, "Pack a run's definition, logs, results and provenance"},
    {"clean", clean_command, "Show what takes the room, and free disk space"},
    {"advise", advise_command, "Say why tasks were slow, or explain a GPU log"},
    {"profile", profile_command, "Measure one command"},
    {"gpus", gpus_command, "Show the cards, their load and who holds them"},
    {"plan", plan_command, "Choose batches, GPUs and loss weights for multi-task training"},
});

// The help lists these commands after those of the formats.
constexpr auto kToolCommands = std::to_array<Subcommand>({
    {"completion", completion_command, "Print the script that completes commands in a shell"},
    {"schema", schema_command, "Print the JSON Schema of campaign files, for editors"},
    {"complete", complete_command},
    {kNoticeCommand, notice_command},
});

const std::vector<Subcommand>& all_commands() {
  static const std::vector<Subcommand> all = [] {
    std::vector<Subcommand> commands(kCommands.begin(), kCommands.end());
    for (const Format& format : all_formats())
      commands.insert(commands.end(), format.commands.begin(), format.commands.end());
    commands.insert(commands.end(), kToolCommands.begin(), kToolCommands.end());
    return commands;
  }();
  return all;
}

const Subcommand* find_command(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &Subcommand::name);
  return found != all_commands().end() ? &*found : nullptr;
}

void prepare_starter(const Words& words) {
  const Subcommand* command = find_command(words.front());
  if (command != nullptr && command->prepare_start != nullptr)
    command->prepare_start({words.begin() + 1, words.end()});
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
    return static_cast<Exit>(run_job_in(words[1],
                                        static_cast<int>(parse_integer(words[2]).value_or(0)),
                                        words.size() > 3 ? words[3] : ""));
  }
  if (words == Words{"help", "--man"}) return print_data(man_page());
  if (name == "help" && words.size() > 1) return choose_and_run({words[1], "--help"});
  if (name == "help" || name == "--help" || name == "-h") return print_data(overview());
  if (name == "--version") return print_data(fmt::format("muster {}\n", kVersion));

  const Subcommand* command = find_command(name);
  if (command == nullptr) {
    Words names;
    for (const Subcommand& known : listed_commands()) names.emplace_back(known.name);
    throw UsageError(
        fmt::format("unknown command '{}'", name),
        os::exists(name) ? fmt::format("try 'muster run {}'", name) : suggest(name, names));
  }
  // Each supervisor takes two descriptors. A user's command must inherit the limit unchanged.
  if (name != "profile" && !command->summary.empty()) os::raise_file_limit();
  try {
    const Exit status = command->run({words.begin() + 1, words.end()});
    const bool was_help = words == Words{name, "--help"} || words == Words{name, "-h"};
    return was_help && command->prints_own_help ? print_data(examples_text(name)) : status;
  } catch (const HelpRequest& request) {
    return print_data(help_text(request.help));
  }
}

}  // namespace

std::vector<Subcommand> listed_commands() {
  std::vector<Subcommand> listed;
  std::ranges::copy_if(all_commands(), std::back_inserter(listed),
                       [](const Subcommand& command) { return !command.summary.empty(); });
  return listed;
}

CommandHelp help_of(const Subcommand& command) {
  const std::string line = fmt::format("muster {}", command.name);
  try {
    if (!command.prints_own_help) command.run({"--help"});
  } catch (const HelpRequest& request) {
    return request.help;
  }
  return {.name = std::string(command.name),
          .usages = {line + " [ARGUMENTS]"},
          .description = fmt::format("{}. See '{} --help'.", command.summary, line)};
}

std::string parse_format(const std::optional<std::string>& name, bool json, const Words& choices) {
  if (json && name) throw UsageError("--json cannot go with --format", "leave one of them out");
  return parse_choice("--format", name.value_or(json ? "json" : "table"), choices);
}

Exit print_data(std::string_view text) {
  print_output(text);
  return Exit::kSuccess;
}

Exit dispatch(const Words& words) {
  set_starter_hooks({.prepare = prepare_starter, .run = [](const Words& command) {
                       return static_cast<int>(dispatch(command));
                     }});
  const auto fail = [](Exit status, std::string_view message, std::string_view hint) {
    print_message(Style::of(STDERR_FILENO).error(message, hint));
    return status;
  };
  try {
    return choose_and_run(words);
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

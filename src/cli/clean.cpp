#include <unistd.h>

#include <array>
#include <iostream>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "cli/clean_ranking.h"
#include "cli/clean_report.h"
#include "cli/commands.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

constexpr int kMostLaunchesMeanwhile = 3;
constexpr size_t kMostProblemsShown = 10;

struct CleanFlag {
  std::string_view word;
  Use use;
  const char* help;
};

constexpr auto kCleanFlags = std::to_array<CleanFlag>({
    {"earlier", Use::kEarlier, "The outputs that tasks had before they were redone"},
    {"copies", Use::kCopy, "The checkpoints that 'keep: true' has copied, and leftover code"},
    {"outputs", Use::kOutput, "The outputs of finished tasks"},
    {"removed", Use::kOutputOfRemoved, "The outputs of tasks that the campaign no longer has"},
});

struct CleanOptions {
  CleanChoice choice;
  bool yes = false;
  bool dry_run = false;
  bool json = false;

  bool can_ask() const { return !json && ::isatty(STDIN_FILENO) == 1; }
};

Target parse_clean(const Words& words, CleanOptions& options) {
  Arguments arguments(
      "clean", kTargetUsage,
      std::string("Shows what takes the room in a run, and removes what you choose, "
                  "after asking.\nLogs, results, curves and provenance stay, and so "
                  "does all that an unfinished task needs.") +
          kTargetHelp);
  CleanChoice& choice = options.choice;
  arguments.flag("-n,--dry-run", options.dry_run, "List all that would go, and remove nothing");
  arguments.flag("-y,--yes", options.yes, "Do not ask");
  arguments.flag("--json", options.json, "Print JSON, and never ask");
  arguments.heading("What goes");
  std::array<bool, kCleanFlags.size()> given{};
  for (size_t i = 0; i < given.size(); ++i)
    arguments.flag(fmt::format("--{}", kCleanFlags[i].word), given[i], kCleanFlags[i].help);
  std::optional<std::string> keep_best;
  arguments.option("--keep-best", "N", keep_best, "The outputs of all but the N best settings");
  arguments.heading("Which are the best");
  arguments.option("--by", "METRIC", choice.metric, "Go by this (default: the search's metric)");
  arguments.repeated("--per", "A,B", choice.per, "Keep N for each value of these parameters");
  choice.flags.add_to(arguments, {"goal", "seeds"});
  SelectionText selection;
  add_selection_options(arguments, selection);
  selection.ids = arguments.parse(words);

  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i]) choice.uses.insert(kCleanFlags[i].use);
  }
  choice.names_steps = !selection.steps.empty();
  if (keep_best) {
    choice.keep_best = parse_count("--keep-best", *keep_best, 1);
    choice.uses.insert(Use::kOutput);
  } else if (choice.metric || !choice.per.empty()) {
    throw UsageError("--by and --per go with --keep-best", "say how many to keep: --keep-best 3");
  }
  if (options.yes && choice.uses.empty()) {
    throw UsageError("--yes needs a choice of what goes",
                     "'muster clean' alone shows what there is, with the option for each");
  }
  return find_target(std::move(selection));
}

// Empty at the end of the input.
std::string answer_to(const std::string& question) {
  print_message(question + " ");
  std::string answer;
  if (!std::getline(std::cin, answer)) print_message("\n");
  return std::string(trim(answer));
}

void ask_for_choice(const Target& target, const Survey& survey, CleanChoice& choice) {
  Words offers;
  for (const CleanFlag& flag : kCleanFlags) {
    if (std::ranges::count(survey.removals, flag.use, &Removal::use) > 0)
      offers.emplace_back(flag.word);
    if (!offers.empty() && flag.use == Use::kOutput && offers.back() == flag.word)
      offers.emplace_back("keep-best");
  }
  const std::string answer =
      answer_to(fmt::format("\nWhat is to go? Type any of {}, or nothing:", join(offers, ", ")));
  const std::string list = replace_all(replace_all(answer, ",", " "), "--", "");
  for (const std::string_view typed : split(list, ' ')) {
    if (typed.empty() || typed == "nothing") continue;
    const std::string word = parse_choice("the answer", std::string(typed), offers);
    if (word != "keep-best") {
      choice.uses.insert(std::ranges::find(kCleanFlags, word, &CleanFlag::word)->use);
      continue;
    }
    choice.uses.insert(Use::kOutput);
    choice.keep_best = parse_count("the answer", answer_to("How many settings are to stay?"), 1);
    if (stated_metric(*open_view(target.folder, true)).empty())
      choice.metric = answer_to("By which metric?");
  }
}

// Shows the room, and on a terminal lets the user choose. Gives whether there is a choice now.
bool show_room(const Target& target, CleanOptions& options) {
  CleanChoice all;
  for (const CleanFlag& flag : kCleanFlags) all.uses.insert(flag.use);
  const CleanPlan plan = plan_cleaning(target, all);
  print_output(options.json ? cleaning_json(target.folder, plan, false, std::nullopt)
                            : room_text(target.folder, plan, Style::of(STDOUT_FILENO)));
  if (!options.can_ask() || options.dry_run || plan.survey.removals.empty()) return false;
  ask_for_choice(target, plan.survey, options.choice);
  if (!options.choice.uses.empty()) print_message("\n");
  return !options.choice.uses.empty();
}

// The run may have moved on while the user read the question. What goes is what was listed then and
// would still be listed now.
Removed remove_agreed(const Target& target, const CleanOptions& options, const CleanPlan& agreed) {
  if (options.yes) {
    if (auto removed = remove_listed(target.folder, agreed.began, agreed.survey.removals))
      return *removed;
  }
  for (int launches = 0; launches < kMostLaunchesMeanwhile; ++launches) {
    CleanPlan now = plan_cleaning(target, options.choice);
    narrow_to(now.survey.removals, agreed.survey.removals);
    auto removed = remove_listed(target.folder, now.began, now.survey.removals);
    if (!removed) continue;
    if (amount_of(now.survey.removals) != amount_of(agreed.survey.removals))
      print_message("some of it stays, since it has changed meanwhile or is needed now\n");
    return *removed;
  }
  throw FatalError("the run is launched again and again, so nothing has been removed",
                   "try again in a moment");
}

void report_problems(const Removed& removed) {
  if (removed.problems.empty()) return;
  for (size_t i = 0; i < std::min(removed.problems.size(), kMostProblemsShown); ++i)
    print_message(fmt::format("  {}\n", printable(removed.problems[i])));
  throw FatalError(fmt::format("{} not removed",
                               count_of(std::ssize(removed.problems), "path was", "paths were")),
                   "the same command takes up what is left");
}

}  // namespace

Exit clean_command(const Words& words) {
  CleanOptions options;
  const Target target = parse_clean(words, options);
  if (options.choice.uses.empty() && !show_room(target, options)) return Exit::kSuccess;

  const CleanPlan plan = plan_cleaning(target, options.choice);
  const std::string amount = amount_of(plan.survey.removals);
  const auto print_json = [&](const std::optional<Removed>& removed) {
    if (options.json) print_output(cleaning_json(target.folder, plan, true, removed));
  };
  if (!options.json) print_output(removals_text(plan, options.dry_run, Style::of(STDOUT_FILENO)));
  if (plan.survey.removals.empty() || options.dry_run) {
    print_json(std::nullopt);
    print_message(plan.survey.removals.empty() ? "nothing of that can go\n"
                                               : fmt::format("dry run: {} would go\n", amount));
    return Exit::kSuccess;
  }
  if (!options.yes && !options.can_ask()) {
    print_json(std::nullopt);
    throw UsageError("nothing has been removed, since there is nobody to ask",
                     fmt::format("--yes removes {} without asking", amount));
  }
  if (!options.yes) {
    const std::string answer = to_lower(answer_to(
        fmt::format("\nRemove {} from {}, for good? [y/N]", amount, target.folder.shown())));
    if (answer != "y" && answer != "yes") {
      print_message("nothing has been removed\n");
      return Exit::kSuccess;
    }
  }
  const Removed removed = remove_agreed(target, options, plan);
  print_json(removed);
  print_message(fmt::format("removed {} from {}, which frees {}\n", count_of(removed.files, "file"),
                            target.folder.shown(), format_bytes(removed.size)));
  report_problems(removed);
  return Exit::kSuccess;
}

}  // namespace muster::cli

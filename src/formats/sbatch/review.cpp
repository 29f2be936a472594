#include "formats/sbatch/review.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/sbatch/file_names.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "text/regex.h"
#include "text/variable_uses.h"

namespace muster::sbatch {
namespace {

class Reviewer {
 public:
  Reviewer(const Batch& batch, bool is_dry_run, Diagnostics& diagnostics)
      : batch_(batch),
        options_(batch.directives.options),
        is_at_slurm_(batch.wishes.site == Site::kOwnJob),
        is_dry_run_(is_dry_run),
        diagnostics_(diagnostics) {}

  void review() {
    if (const auto& span = batch_.directives.hetjob) {
      refuse(*span, "Muster cannot run a job of several components",
             "submit this script with sbatch itself");
    }
    for (const Option& option : options_.all()) {
      if (option.value != "") option.is_known ? review_known(option) : review_unknown(option);
    }
    review_outputs();
    for (const std::string& name : batch_.swept) review_swept(name);
    if (batch_.script.is_for_shell()) review_last_command();
    if (!is_at_slurm_) review_surroundings();
  }

 private:
  void refuse(const SourceSpan& span, const std::string& message, std::string hint) {
    (is_dry_run_ ? diagnostics_.warning(span, "{}", message)
                 : diagnostics_.error(span, "{}", message))
        .hint(std::move(hint));
  }

  void refuse_here(const Option& option) {
    refuse(option.span, fmt::format("--{} cannot be honoured on this machine", option.name),
           option.value
               ? fmt::format("run it with --on slurm, or without that: --sbatch=--{}=", option.name)
               : "run it with --on slurm, or remove the option");
  }

  const Line* first_command_with(const Regex& pattern) const {
    const auto& lines = batch_.script.lines();
    const auto found = std::ranges::find_if(
        lines, [&](const Line& line) { return line.is_command() && pattern.search(line.text); });
    return found != lines.end() ? &*found : nullptr;
  }

  void review_known(const Option& option) {
    static const Regex runs_nothing("^(?:help|test-only|usage|version|wrap)$");
    static const Regex needs_slurm(
        "^(?:bb|bbf|begin|container|dependency|export-file|gid|hold|uid)$");
    static const Regex other_resource(R"((?:^|,)(?!(?:gres[:/])?gpu\b|none$)([^,:]+))");
    const std::string text = to_lower(option.text());
    if (runs_nothing.search(option.name)) {
      refuse(option.span, fmt::format("with --{}, sbatch would not run this script", option.name),
             "remove the option");
    }
    if (is_at_slurm_ && option.name == "dependency" && text.find("aftercorr") != kNowhere) {
      refuse(option.span, "aftercorr pairs jobs by index, and Muster's jobs have other indices",
             "wait for the whole array, with afterok");
    }
    if (is_at_slurm_) return;
    const bool is_met = (option.name == "dependency" && text == "singleton") ||
                        (option.name == "begin" && text == "now");
    if (needs_slurm.search(option.name) && !is_met) refuse_here(option);
    if (const auto other = option.name == "gres" ? other_resource.search(text) : std::nullopt) {
      diagnostics_
          .warning(option.span, "'{}' is not reserved on this machine",
                   other->groups[1].value_or(""))
          .hint("of these resources Muster knows only gpu; for a part of a card, use --gpus 1/2");
    }
  }

  // A site can add any option, so only its sbatch can say for sure that one is wrong.
  void review_unknown(const Option& option) {
    static const Regex gone("^(?:workdir|share|checkpoint(?:-dir)?|jobid|immediate|mem_bind)$");
    static const Regex chooses_software("image|container|module|uenv");
    const std::vector<std::string> known = sbatch_options().names();
    const bool is_mistaken =
        !chooses_software.search(option.name) && is_misspelling(option.name, known);
    if (gone.search(option.name) || !is_setting(option.name) || (is_mistaken && !is_at_slurm_)) {
      diagnostics_.error(option.span, "sbatch has no option --{}", option.name)
          .hint(option.name == "workdir" ? "it is now called --chdir"
                : is_mistaken            ? suggest(option.name, known)
                                         : "see 'man sbatch'");
    } else if (is_at_slurm_) {
      if (!is_mistaken) return;
      diagnostics_
          .warning(option.span, "--{} is passed on as an option of your site's", option.name)
          .hint(suggest(option.name, known));
    } else if (chooses_software.search(option.name)) {
      refuse_here(option);
    } else {
      diagnostics_.warning(option.span, "--{} has no effect on this machine", option.name)
          .hint("it is taken for an option of your site's, and --on slurm passes it on");
    }
  }

  static bool is_setting(std::string_view name) {
    return std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == '-'; });
  }

  void review_outputs() {
    const auto& array = batch_.job.array;
    for (const char* stream : {"output", "error"}) {
      const Option* option = options_.find(stream);
      if (option == nullptr || names_device(option->text())) continue;
      if (array && array->indices.size() > 1 && !differs_by_index(option->text()) &&
          !to_lower(options_.text_of("open-mode")).starts_with('a')) {
        diagnostics_.warning(option->span, "each task of the array overwrites this file")
            .hint("put %a into its name; 'muster logs' has each task's output in any case");
      } else if (!batch_.swept.empty() && !differs_by_submission(option->text())) {
        diagnostics_
            .warning(option->span,
                     "all values of -p would share this name, so it gets the task's id, as in "
                     "NAME.task-7.out")
            .hint("a name with %A or %j stays as it is");
      }
    }
  }

  // Otherwise the results would show values that the program never had.
  void review_swept(const std::string& name) {
    const Script& script = batch_.script;
    const std::string hint = fmt::format("make its value a default: {0}=${{{0}:-VALUE}}", name);
    if (const auto at =
            script.is_for_shell() ? overrides_variable(script.text(), name) : std::nullopt) {
      return refuse(
          {script.lines().front().span.file, *at, name.size()},
          fmt::format("the script sets {} itself, and would not use the values of -p", name), hint);
    }
    static const Regex sources(R"(^\s*(?:source|\.)\s+["']?([^\s"';]+))");
    for (const Line& line : script.lines()) {
      const auto match = sources.search(line.text);
      if (!match) continue;
      const std::string path = os::join_path(batch_.folder, match->groups[1].value_or(""));
      if (os::is_regular(path) &&
          overrides_variable(os::read_file(path, 1 << 20).value_or(""), name))
        return refuse(line.span,
                      fmt::format("this file sets {}, in place of the values of -p", name), hint);
    }
    for (const std::string& argument : batch_.wishes.arguments) {
      if (argument.find("{{" + name + "}}") == kNowhere) continue;
      return refuse({},
                    fmt::format("a script gets '{}' as it stands, not the values of -p", argument),
                    fmt::format("use it in the script, as \"${}\"", name));
    }
    if (batch_.reads(name)) return;
    diagnostics_
        .warning({}, "-p sets the variable {}, which neither {} nor the code that it runs reads",
                 name, script.name())
        .hint(fmt::format("use it in the script, as \"${}\"", name));
  }

  // Slurm and Muster alike go by the script's exit status.
  void review_last_command() {
    static const Regex idle(
        R"(^(?:\s*(?:(?:echo|printf|date|(?:conda )?deactivate)\b[^;&|]*|wait\s*)(?:;|$))+\s*$)");
    static const Regex goes_on(R"((?:\\|&&|\|)\s*$)");
    static const Regex works(
        R"(^\s*(?:\w+=\S*\s+)*(?:time\s+)?(?:srun|mpirun|torchrun|Rscript|julia|python[\d.]*|\./\S+)(?:\s|$))");
    static const Regex minds_failure(
        R"((?m)\btrap\b|errexit|(?:\bset|^#!\S+)(?: +-\w+)* +-[a-z]*e)");
    const auto& lines = batch_.script.lines();
    const auto last = std::ranges::find_if(lines.rbegin(), lines.rend(), &Line::is_command);
    const Line* work = first_command_with(works);
    if (work == nullptr || !idle.search(last->text) || goes_on.search((last + 1)->text)) return;
    // A bare `wait` succeeds whatever has failed, also after `set -e`.
    const std::string_view rest = std::string_view(batch_.script.text()).substr(work->span.offset);
    if (trim(last->text) != "wait" &&
        (minds_failure.search(batch_.commands) || find_word(rest, "exit") != kNowhere))
      return;
    diagnostics_
        .warning(last->span,
                 "the script ends with this, so it counts as done even if its program fails")
        .hint(trim(last->text) == "wait" ? "wait for each process by its id, after 'set -e'"
                                         : "put 'set -e' below the directives");
  }

  void review_surroundings() {
    static const Regex loads(R"(^\s*(?:module\s+(?:load|add|restore)|ml\s+\w))");
    const std::string program = batch_.script.interpreter().front();
    if (!os::is_regular(os::join_path(batch_.folder, program))) {
      refuse(batch_.script.lines().front().span, fmt::format("there is no program '{}'", program),
             "'#!/usr/bin/env NAME' finds one on the PATH");
    }
    const bool has_modules = os::variable("MODULESHOME") || os::variable("LMOD_CMD");
    if (const Line* line = first_command_with(loads);
        line != nullptr && !has_modules && batch_.wishes.site == Site::kWorkstation) {
      diagnostics_.warning(line->span, "this machine has no modules, so none is loaded")
          .hint("the script goes on with the programs that this shell has");
    }
  }

  const Batch& batch_;
  const Options& options_;
  bool is_at_slurm_;
  bool is_dry_run_;
  Diagnostics& diagnostics_;
};

}  // namespace

void review(const Batch& batch, bool is_dry_run, Diagnostics& diagnostics) {
  Reviewer(batch, is_dry_run, diagnostics).review();
}

}  // namespace muster::sbatch

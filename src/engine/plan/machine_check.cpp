#include "engine/plan/machine_check.h"

#include <unistd.h>

#include <algorithm>

#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "schedule/feasibility.h"
#include "worker/container/runtime.h"

namespace muster {
namespace {

bool is_unknown_yet(const std::string& text) { return text.find("{{") != std::string::npos; }

std::string hint_for_input(const std::string& path) {
  if (os::name_of(path).find_first_of("*?") != std::string_view::npos) {
    return "'inputs' takes no patterns; name each file, or the folder that holds them";
  }
  return "a relative path starts from the task's working folder; if another step makes the file, "
         "name that step in 'needs'";
}

std::string hint_for_program(const std::string& program, const std::string& cwd) {
  const auto file = os::status_of(os::join_path(cwd, program));
  if (file && file->is_regular) {
    return fmt::format("write './{}' for a program in the working folder", program);
  }
  if (program.find('=') != std::string::npos) {
    return "no shell reads this command; to set a variable, put the program 'env' in front";
  }
  if (program.find(' ') != std::string::npos) {
    return "no shell splits this into words; give each word by itself, or all as one string, "
           "such as a block after 'run: |'";
  }
  return "check its spelling and the PATH; a list is run without a shell";
}

}  // namespace

MachineCheck::MachineCheck(const Campaign& campaign, const LaunchOptions& options, bool only_warns,
                           Diagnostics& diagnostics)
    : campaign_(campaign),
      options_(options),
      only_warns_(only_warns),
      diagnostics_(diagnostics),
      checked_kinds_(campaign.kinds.size()) {}

void MachineCheck::check(const Task& task, const Command& preview, const Fingerprint& fingerprint) {
  if (!checked_kinds_[task.kind]) check_request(campaign_.kind_of(task));
  checked_kinds_[task.kind] = true;
  const Step& step = campaign_.step_of(task);
  check_container(step, preview.container, task.gates.empty());

  if (!task.gates.empty()) return;  // What it needs may yet make any file.
  check_files(step, preview);
  if (fingerprint.missing_input && !is_unknown_yet(*fingerprint.missing_input)) {
    report(step.span_of("inputs"),
           fmt::format("the input '{}' does not exist", os::short_path(*fingerprint.missing_input)),
           hint_for_input(*fingerprint.missing_input));
  }
}

void MachineCheck::check_request(const Kind& kind) {
  const Step& step = campaign_.steps[kind.step];
  if (const auto lack = lack_for(kind.request, options_.capacity)) {
    report(step.span_of(lack->setting),
           fmt::format("a task of '{}' can never start: {}", step.name, lack->message), lack->hint);
    return;
  }
  for (const Step& follower : campaign_.steps) {
    if (!follower.follows || follower.follows->step != kind.step || !follower.expected_kind)
      continue;
    const Kind& judge = campaign_.kinds[*follower.expected_kind];
    check_request(judge);
    if (!step.stop || step.stop->judge != judge.step ||
        lack_for(judge.request, options_.capacity) ||
        fit_together(kind, judge, campaign_, options_.capacity)) {
      continue;
    }
    diagnostics_
        .warning(step.span_of("stop"), "this rule cannot act: '{}' has no room beside '{}'",
                 follower.name, step.name)
        .hint("let them share a GPU or the CPUs, or give the run more");
  }
}

// A cluster's nodes may have what this machine lacks, and a needed task may yet build an image.
void MachineCheck::check_container(const Step& step, Container container, bool is_first) {
  if (container.image.empty() || options_.capacity.is_queue() ||
      !checked_images_.insert(container.image).second)
    return;
  place_container(campaign_, options_, container);
  if (container.image.empty()) return;
  try {
    find_runtime(is_first || !container.image.starts_with('/') ? container.image : "image.sif");
  } catch (const Error& error) {
    report(step.span_of("image"), error.what(), error.hint());
  }
}

void MachineCheck::check_files(const Step& step, const Command& preview) {
  const std::string& program = preview.argv.front();
  const auto own_path = std::ranges::find(preview.env, "PATH", &Variables::value_type::first);
  std::vector<std::string> checked = {preview.cwd, program,
                                      own_path != preview.env.end() ? own_path->second : ""};
  if (checked == last_checked_) return;
  last_checked_ = std::move(checked);

  const bool is_made_for_it = os::path_inside(preview.cwd, campaign_.run_dir).has_value();
  if (!is_made_for_it && !is_unknown_yet(preview.cwd) && !os::is_folder(preview.cwd)) {
    report(step.span_of("cwd"),
           fmt::format("the working folder '{}' does not exist", os::short_path(preview.cwd)),
           "a relative path starts from the campaign file's folder");
    return;
  }
  const std::string path = own_path != preview.env.end() ? own_path->second : os::search_path();
  const bool is_found_elsewhere = (options_.uses_containers && !preview.container.image.empty()) ||
                                  !preview.starter.empty() || options_.capacity.is_queue();
  if (program == "bash" || is_unknown_yet(program) || is_found_elsewhere) return;
  const auto found = os::find_program(program, path, preview.cwd);
  if (found && ::access(os::join_path(preview.cwd, *found).c_str(), X_OK) != 0) {
    report(step.span_of("run"), fmt::format("'{}' is not executable", program),
           "use 'chmod +x' on it, or put its interpreter in front");
  } else if (!found) {
    report(step.span_of("run"), fmt::format("the program '{}' was not found", program),
           hint_for_program(program, preview.cwd));
  }
}

void MachineCheck::report(const SourceSpan& span, const std::string& message, std::string hint) {
  Diagnostic& diagnostic = only_warns_ ? diagnostics_.warning(span, "{}", message)
                                       : diagnostics_.error(span, "{}", message);
  diagnostic.hint(std::move(hint));
}

}  // namespace muster

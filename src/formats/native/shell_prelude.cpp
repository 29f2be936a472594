#include "formats/native/shell_prelude.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::native {
namespace {

// Each function replaces itself with the real one on first use, so it finds a tool that an earlier
// line has put on the PATH. These lines are part of a task's fingerprint: a change makes finished
// tasks stale.

std::string activation_hook(std::string_view tool, std::string_view exe, std::string_view hook) {
  return fmt::format(
      R"sh({0}() {{ unset -f {0}; local hook; hook=$("${{{1}:-{0}}}" {2}) || return; )sh"
      R"sh(eval "$hook"; {0} "$@"; }})sh"
      "\n",
      tool, exe, hook);
}

constexpr std::string_view kModuleHook =
    R"sh(declare -F module >/dev/null || module() { unset -f module; local init; )sh"
    R"sh(for init in "$MODULESHOME/init/bash" /etc/profile.d/{lmod,z00_lmod,modules}.sh )sh"
    R"sh(/usr/share/{lmod/lmod,modules,Modules}/init/bash; do )sh"
    R"sh([ -r "$init" ] && . "$init" && declare -F module >/dev/null && break; done; )sh"
    R"sh(module "$@"; })sh"
    "\n";

// Whether `script` has the word `tool`, then blanks, then one of `verbs`.
bool calls(std::string_view script, std::string_view tool,
           std::initializer_list<std::string_view> verbs) {
  for (size_t at = script.find(tool); at != std::string_view::npos;
       at = script.find(tool, at + 1)) {
    if (at > 0 && (is_word_character(script[at - 1]) || script[at - 1] == '-')) continue;
    const std::string_view rest = trim(script.substr(at + tool.size()));
    if (std::ranges::any_of(verbs, [&](std::string_view verb) { return rest.starts_with(verb); })) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string module_note(const StepSpec& step) {
  const auto loads = [](const Text& text) {
    return calls(text.source(), "module", {"load", "add", "purge", "swap", "switch", "restore"});
  };
  if (std::ranges::none_of(step.setup, loads)) return "";
  return fmt::format(R"(echo "$MUSTER_ATTEMPT ${{LOADEDMODULES-}}" >>"$MUSTER_DIR/{}" || :)"
                     "\n",
                     kModulesFile);
}

std::string shell_prelude(const StepSpec& step) {
  const auto uses = [&](std::string_view tool, std::initializer_list<std::string_view> verbs) {
    const auto has_call = [&](const Text& text) { return calls(text.source(), tool, verbs); };
    return std::ranges::any_of(step.setup, has_call) || (step.script && has_call(*step.script));
  };
  std::string prelude;
  if (uses("conda", {"activate", "deactivate"})) {
    prelude += activation_hook("conda", "CONDA_EXE", "shell.bash hook");
  }
  for (const std::string_view mamba : {"mamba", "micromamba"}) {
    if (uses(mamba, {"activate", "deactivate"})) {
      prelude += activation_hook(mamba, "MAMBA_EXE", "shell hook --shell bash");
    }
  }
  if (uses("module", {"load", "add", "use", "purge", "unload", "swap", "switch", "restore", "reset",
                      "list", "-"})) {
    prelude += kModuleHook;
  }
  return prelude;
}

}  // namespace muster::native

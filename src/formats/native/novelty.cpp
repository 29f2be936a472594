#include "formats/native/novelty.h"

#include <algorithm>
#include <span>

#include "base/strings.h"

namespace muster::native {
namespace {

// Finds the sets of parameters on which the checks of one step's commands depend.
class CheckedNames {
 public:
  CheckedNames(const Description& description, const Outline& outline, StepIndex index)
      : description_(description), outline_(outline), step_(outline.steps[index]) {
    const StepSpec& step = description.steps[index];
    // The machine is asked for the paths that these give, together.
    NameSet of_paths;
    for (const Text* text : step.command_texts()) {
      const auto is_it = [&](const Text& other) { return &other == text; };
      const bool is_argument = std::ranges::any_of(step.argv, is_it) && !is_it(step.argv.front());
      const bool is_script =
          (step.script && is_it(*step.script)) || std::ranges::any_of(step.setup, is_it);
      const bool is_variable = std::ranges::any_of(step.env, [&](const auto& variable) {
        return is_it(variable.second) && variable.first != "PATH";
      });
      if (is_script || is_variable || (is_argument && step.argv.front().is_constant())) {
        add_holes(*text);
      } else {
        add_names(description.references_in(*text), of_paths);
      }
    }
    sets_.insert(std::move(of_paths));
    for (const ParamSpec* param : description.all_params()) {
      if (param->form == ParamSpec::Form::kGlob) sets_.insert({param->name});
    }
  }

  std::optional<std::set<NameSet>> sets() && {
    return is_known_ ? std::optional(std::move(sets_)) : std::nullopt;
  }

 private:
  void add_holes(const Text& text) {
    const std::vector<python::Reference> references = description_.references_in(text);
    size_t next = 0;
    for (const python::Template::Part& part : text.parts()) {
      if (!part.expression) continue;
      const auto own = std::span(references).subspan(next, part.expression->references().size());
      next += own.size();
      is_known_ &= !part.raw;  // It may change how the shell reads the other holes.
      const std::string_view source =
          trim(std::string_view(part.text).substr(2, part.text.size() - 4));
      if (source == "dir" || source == "muster.task") continue;
      if (source == "muster.flags" || source == "muster.overrides") {
        for (const ParamSpec* param : step_.passed) {
          is_known_ &= param->form != ParamSpec::Form::kLate;
          sets_.insert({param->name});
        }
        continue;
      }
      NameSet names;
      add_names(own, names);
      sets_.insert(std::move(names));
    }
  }

  void add_names(std::span<const python::Reference> references, NameSet& names) {
    for (const python::Reference& reference : references) {
      if (step_.params.contains(reference.name)) {
        names.insert(reference.name);
      } else {
        is_known_ &= outline_.constants.contains(reference.name);
      }
    }
  }

  const Description& description_;
  const Outline& outline_;
  const StepOutline& step_;
  std::set<NameSet> sets_;
  bool is_known_ = true;
};

}  // namespace

Novelty::Novelty(const Description& description, const Outline& outline) {
  for (StepIndex step = 0; step < description.steps.size(); ++step) {
    std::optional<std::vector<Group>>& groups = steps_.emplace_back();
    const std::optional<std::set<NameSet>> sets = CheckedNames(description, outline, step).sets();
    if (!sets) continue;
    groups.emplace();
    for (const NameSet& names : *sets) groups->push_back({names});
  }
}

bool Novelty::is_novel(const Campaign& campaign, const Task& task) {
  std::optional<std::vector<Group>>& groups = steps_[campaign.kind_of(task).step];
  if (!groups) return true;
  bool is_new = kinds_.insert(task.kind).second;
  const std::vector<Param> params = task.params.all();
  for (Group& group : *groups) {
    uint64_t values = 0;
    for (const Param& param : params) {
      if (group.names.contains(param.root()))
        values = digest(param.text, digest(param.name, values + static_cast<uint64_t>(param.form)));
    }
    is_new |= group.seen.insert(values).second;
  }
  return is_new;
}

}  // namespace muster::native

#include "formats/native/passed_params.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "formats/native/param_names.h"

namespace muster::native {
namespace {

// What the command of one step can get to.
class StepReach {
 public:
  StepReach(const Description& description, const StepSpec& step, const StepOutline& outline)
      : description_(description), step_(step), outline_(outline) {}

  bool asks_for_all(const Text& text) const { return any_reference(text, means_all_params); }

  bool can_pass(const ParamSpec& param) const {
    if (param.form != ParamSpec::Form::kLate)
      return outline_.params.contains(param.name) || outline_.visible.contains(param.name);
    return !outline_.params.contains(param.name) &&
           !any_reference(param.values.front().text,
                          [&](const python::Reference& used) { return !has(used); });
  }

 private:
  using Test = std::function<bool(const python::Reference&)>;

  // Looks through late parameters, at what they use in turn.
  bool any_reference(const Text& first, const Test& test) const {
    std::vector<const Text*> texts = {&first};
    for (size_t next = 0; next < texts.size(); ++next) {
      for (const python::Reference& reference : description_.references_in(*texts[next])) {
        const ParamSpec* param = find_param(step_.params, reference.name);
        if (param == nullptr) param = find_param(description_.params, reference.name);
        if (param == nullptr || param->form != ParamSpec::Form::kLate) {
          if (test(reference)) return true;
        } else if (std::ranges::count(texts, &param->values.front().text) == 0) {
          texts.push_back(&param->values.front().text);
        }
      }
    }
    return false;
  }

  bool has(const python::Reference& reference) const {
    const std::string& name = reference.name;
    if (name == "muster") return !means_all_params(reference);
    if (name == "port") return step_.setting_spans.contains("ports");
    if (const auto step = description_.find_step(name))
      return std::ranges::count(outline_.links, *step, &Link::step) > 0;
    return name == "dir" || name == "attempt" || name == "step" || outline_.params.contains(name) ||
           outline_.visible.contains(name);
  }

  const Description& description_;
  const StepSpec& step_;
  const StepOutline& outline_;
};

// A program would take the last of the two, while the results showed both.
void refuse_repeated_options(const ParamList& params, Diagnostics& diagnostics) {
  std::map<std::string, const ParamSpec*> givers;
  const auto note = [&](const std::string& option, const ParamSpec* param) {
    const auto [giver, is_new] = givers.try_emplace(param_name_of(option), param);
    if (is_new || !(param->is_table() || giver->second->is_table())) return;
    diagnostics
        .error(param->span, "both '{}' and '{}' would pass '{}' to the program",
               giver->second->name, param->name, option)
        .hint("rename or remove the column, or the parameter");
  };
  for (const ParamSpec* param : params) {
    if (!param->is_table()) note(param->spelling, param);
    for (size_t column = 0; column < param->headings.size(); ++column)
      note(option_of_column(*param, column), param);
  }
}

}  // namespace

// Hydra's own keys, such as `_target_`, also end in '_'.
bool is_private(std::string_view name) { return name.starts_with('_') && !name.ends_with('_'); }

ParamList params_to_pass(const Description& description, const Outline& outline,
                         Diagnostics& diagnostics) {
  const StepIndex index = outline.steps.size() - 1;
  const StepSpec& step = description.steps[index];
  const StepReach reach(description, step, outline.steps.back());
  if (std::ranges::none_of(step.command_texts(),
                           [&](const Text* text) { return reach.asks_for_all(*text); })) {
    return {};
  }
  std::vector<const std::vector<ParamSpec>*> innermost_first;
  for (std::optional<StepIndex> owner = index; owner; owner = outline.steps[*owner].followed)
    innermost_first.push_back(&description.steps[*owner].params);
  // A step that picks a setting is there to run that one again.
  const StepOutline& ours = outline.steps.back();
  const StepIndex picked = outline.writer_behind(ours.pick.value_or(MetricChoice()).step);
  const auto is_picked = [&](const ParamSpec& param) {
    const StepOutline& theirs = outline.steps[picked];
    return !ours.picks_by.empty() && theirs.params.contains(param.name) &&
           (ours.picks_by.contains(param.name) || !theirs.varied.contains(param.name));
  };
  if (!ours.picks_by.empty()) innermost_first.push_back(&description.steps[picked].params);
  innermost_first.push_back(&description.params);

  ParamList passed;
  NameSet seen;
  for (const std::vector<ParamSpec>* params : innermost_first) {
    const bool is_writers = params != &step.params && params != &description.params;
    ParamList some;
    for (const ParamSpec& param : *params) {
      if (!param.is_typed() || (is_writers && param.form == ParamSpec::Form::kLate)) continue;
      if (seen.insert(param.name).second && !is_private(param.name) &&
          (reach.can_pass(param) || is_picked(param)))
        some.push_back(&param);
    }
    std::ranges::sort(some, {}, &ParamSpec::position);
    passed.insert(passed.begin(), some.begin(), some.end());
  }
  refuse_repeated_options(passed, diagnostics);
  return passed;
}

const std::string& option_of_column(const ParamSpec& table, size_t column) {
  const std::string& heading = table.headings[column];
  return is_option_name(heading) ? heading : table.values.front().keys[column];
}

}  // namespace muster::native

#include "formats/native/outline.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/native/links.h"
#include "formats/native/passed_params.h"
#include "formats/native/search_outline.h"

namespace muster::native {
namespace {

using Form = ParamSpec::Form;

bool all_in(const NameSet& names, const NameSet& set) { return std::ranges::includes(set, names); }

bool any_in(const NameSet& names, const NameSet& set) {
  return std::ranges::any_of(names, [&](const std::string& name) { return set.contains(name); });
}

// Gives `early` with the parameters added that are not late.
NameSet mark_late(std::vector<ParamSpec>& params, NameSet early) {
  for (ParamSpec& param : params) {
    if (param.form == Form::kDerived && !all_in(param.uses, early)) {
      param.form = Form::kLate;
    } else {
      early.insert(param.name);
    }
  }
  return early;
}

NameSet constants_of(const std::vector<ParamSpec>& params) {
  NameSet constants;
  for (const ParamSpec& param : params) {
    if (param.form == Form::kFixed ||
        (param.form == Form::kDerived && all_in(param.uses, constants))) {
      constants.insert(param.name);
    }
  }
  return constants;
}

NameSet chosen_params(const StepSpec& step, const std::vector<ParamSpec>& params,
                      Diagnostics& diagnostics) {
  std::vector<std::string> names;
  for (const ParamSpec& param : params) {
    if (param.form != Form::kLate && param.name != kSampleAxis) names.push_back(param.name);
  }
  if (!step.over) return {names.begin(), names.end()};

  NameSet chosen;
  for (const Name& name : *step.over) {
    if (std::ranges::count(names, name.text) > 0) {
      chosen.insert(name.text);
    } else if (find_param(step.params, name.text) == nullptr) {
      diagnostics.error(name.span, "the campaign has no parameter '{}' to vary over", name.text)
          .hint(names.empty() ? "add it under 'params'" : suggest(name.text, names));
    }
  }
  return chosen;
}

void carry_campaign_params(const StepSpec& step, const Description& description,
                           const NameSet& constants, StepOutline& outline,
                           Diagnostics& diagnostics) {
  const NameSet chosen = chosen_params(step, description.params, diagnostics);
  for (const ParamSpec& param : description.params) {
    if (const ParamSpec* own = find_param(step.params, param.name)) {
      if (!chosen.contains(param.name)) continue;
      diagnostics.error(own->span, "the campaign has a parameter '{}' already", param.name)
          .hint("rename this one, or give the step an 'over' list that leaves the other out");
    }
    const bool follows = param.form == Form::kDerived && all_in(param.uses, outline.visible);
    if (chosen.contains(param.name) || (follows && any_in(param.uses, outline.carried))) {
      outline.carried.insert(param.name);
      if (!follows) outline.identity.insert(param.name);
      if (!follows && param.is_derived()) outline.promoted.insert(param.name);
      if (!follows && !constants.contains(param.name)) outline.varied.insert(param.name);
    }
    if (outline.carried.contains(param.name) || constants.contains(param.name)) {
      outline.visible.insert(param.name);
    }
  }
}

void add_own_params(const StepSpec& step, StepOutline& outline) {
  outline.params.insert(outline.carried.begin(), outline.carried.end());
  for (const ParamSpec& param : step.params) {
    if (param.form != Form::kLate) outline.params.insert(param.name);
    if (!param.is_derived()) outline.identity.insert(param.name);
    if (param.is_axis()) outline.varied.insert(param.name);
    if (param.form == Form::kRandom) outline.visible.emplace(kSampleAxis);
  }
}

// A follower has tasks for each task of the step that it follows, and so has all its parameters.
StepOutline inherit(const StepSpec& step, const StepOutline& writer, Diagnostics& diagnostics) {
  StepOutline ours{.carried = writer.carried,
                   .visible = writer.visible,
                   .params = writer.params,
                   .identity = writer.identity,
                   .varied = writer.varied,
                   .inherited = writer.params};
  for (NameSet* names : {&ours.params, &ours.identity, &ours.varied, &ours.inherited}) {
    names->insert("file");
  }
  if (step.over) {
    diagnostics.error(step.setting_spans.at("over"), "a step with 'follow' cannot have 'over'")
        .hint("it has the parameters of the step that it follows");
  }
  for (const ParamSpec& param : step.params) {
    if (writer.params.contains(param.name)) {
      diagnostics.error(param.span, "the followed step has a parameter '{}' already", param.name)
          .hint("a follower inherits it; choose another name");
    } else if (param.form == Form::kRandom) {
      diagnostics.error(param.span, "a step with 'follow' cannot have a random parameter")
          .hint("list its values");
    }
  }
  return ours;
}

void check_gpu_memory_by(const StepSpec& step, const StepOutline& outline,
                         const Description& description, Diagnostics& diagnostics) {
  for (const Name& name : step.gpu_memory_by.value_or(std::vector<Name>())) {
    if (outline.params.contains(name.text) || find_param(description.params, name.text) != nullptr)
      continue;
    diagnostics.error(name.span, "step '{}' has no parameter '{}'", step.name.text, name.text)
        .hint(outline.params.empty()
                  ? "add it under 'params', or leave 'gpu_memory_by' out"
                  : suggest(name.text, {outline.params.begin(), outline.params.end()}));
  }
}

// The parameters that the campaign and the followed steps vary. Failing those, the parameters of
// the first step that varies any.
NameSet experiment_params_of(const Outline& outline) {
  NameSet names;
  for (const StepOutline& step : outline.steps) {
    std::ranges::set_intersection(step.varied, step.carried, std::inserter(names, names.end()));
    if (!step.followed || outline.steps[*step.followed].followed) continue;
    const NameSet& followed = outline.steps[*step.followed].varied;
    names.insert(followed.begin(), followed.end());
  }
  if (outline.steps.size() == 1) return outline.steps.front().varied;
  for (const StepOutline& step : outline.steps) {
    if (names.empty() && !step.followed) names = step.varied;
  }
  return names;
}

}  // namespace

Outline make_outline(Description& description, Diagnostics& diagnostics) {
  const NameSet early = mark_late(description.params, {});
  Outline outline{.constants = constants_of(description.params)};
  for (StepSpec& step : description.steps) {
    StepOutline ours;
    if (!step.needs.empty() && step.needs.front().until == Until::kNothing) {
      const StepIndex followed = description.find_step(step.needs.front().step.text).value_or(0);
      ours = inherit(step, outline.steps[followed], diagnostics);
      ours.followed = followed;
    } else {
      carry_campaign_params(step, description, outline.constants, ours, diagnostics);
    }
    NameSet known = early;
    known.insert(ours.inherited.begin(), ours.inherited.end());
    mark_late(step.params, std::move(known));
    add_own_params(step, ours);
    check_gpu_memory_by(step, ours, description, diagnostics);
    outline.steps.push_back(std::move(ours));
    note_drawn_params(description, outline);
    link_last_step(description, outline, diagnostics);
    outline.steps.back().passed = params_to_pass(description, outline, diagnostics);
  }
  link_stop_rules(description, outline, diagnostics);
  outline_search(description, outline, diagnostics);
  outline.experiment_params = experiment_params_of(outline);
  return outline;
}

}  // namespace muster::native

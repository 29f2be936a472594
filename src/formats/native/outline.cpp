#include "formats/native/outline.h"

#include <algorithm>

#include "base/strings.h"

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
    if (param.form != Form::kLate) names.push_back(param.name);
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
  outline.params = outline.carried;
  for (const ParamSpec& param : step.params) {
    if (param.form != Form::kLate) outline.params.insert(param.name);
    if (!param.is_derived()) outline.identity.insert(param.name);
    if (param.is_axis()) outline.varied.insert(param.name);
  }
}

Link link_to(StepIndex needed, Until until, const StepOutline& theirs, const StepOutline& ours) {
  Link link{.step = needed, .until = until};
  for (const std::string& name : ours.params) {
    if (theirs.params.contains(name) &&
        (ours.identity.contains(name) || theirs.identity.contains(name))) {
      link.shared.insert(name);
    }
  }
  link.fans_in = !all_in(theirs.varied, link.shared);
  return link;
}

}  // namespace

Outline make_outline(Description& description, Diagnostics& diagnostics) {
  const NameSet early = mark_late(description.params, {});
  Outline outline{.constants = constants_of(description.params)};
  for (StepSpec& step : description.steps) {
    mark_late(step.params, early);
    StepOutline ours;
    carry_campaign_params(step, description, outline.constants, ours, diagnostics);
    add_own_params(step, ours);
    for (const Need& need : step.needs) {
      const StepIndex needed = description.find_step(need.step.text).value_or(0);
      ours.links.push_back(link_to(needed, need.until, outline.steps[needed], ours));
    }
    outline.steps.push_back(std::move(ours));
  }
  return outline;
}

}  // namespace muster::native

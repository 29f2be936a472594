#include "formats/native/search_outline.h"

#include <algorithm>

#include "formats/native/links.h"
#include "formats/native/space.h"

namespace muster::native {
namespace {

bool is_random(const ParamSpec* param) { return param->form == ParamSpec::Form::kRandom; }

ParamList random_params_of(const Description& description) {
  ParamList params = description.all_params();
  std::erase_if(params, std::not_fn(is_random));
  return params;
}

// Adds the random parameters to `drawn`, and those that are worked out from any of it.
void add_drawn(const std::vector<ParamSpec>& params, NameSet& drawn) {
  for (const ParamSpec& param : params) {
    const auto is_drawn = [&](const std::string& name) { return drawn.contains(name); };
    if (is_random(&param) || (param.is_derived() && std::ranges::any_of(param.uses, is_drawn))) {
      drawn.insert(param.name);
    } else {
      drawn.erase(param.name);
    }
  }
}

bool has_all_drawn(const StepOutline& step, const ParamList& searched) {
  return std::ranges::all_of(
      searched, [&](const ParamSpec* param) { return step.drawn.contains(param->name); });
}

// `step`, and all that it waits for, directly or not.
std::set<StepIndex> upstream_of(StepIndex step, const Outline& outline) {
  std::set<StepIndex> steps = {step};
  for (StepIndex other = step + 1; other-- > 0;) {
    if (!steps.contains(other)) continue;
    for (const Link& link : outline.steps[other].links) steps.insert(link.step);
  }
  return steps;
}

MetricChoice choose_metric(const Description& description, const SearchSpec& spec,
                           const Outline& outline, const ParamList& searched) {
  if (searched.empty()) {
    throw Mistake(spec.block.span, "'search' has no parameter to choose",
                  "give one a range, as in lr: {log_uniform: [1e-5, 1e-1]}, or choices, as in "
                  "opt: {choice: [sgd, adam]}");
  }
  NameSet names;
  for (const ParamSpec* param : searched) {
    if (names.insert(param->name).second) continue;
    throw Mistake(param->span, fmt::format("two random parameters are called '{}'", param->name),
                  "keep one, under the 'params' at the top of the file");
  }
  std::vector<StepIndex> steps;
  for (StepIndex step = 0; step < outline.steps.size(); ++step) {
    if (has_all_drawn(outline.steps[step], searched)) steps.push_back(step);
  }
  if (steps.empty()) {
    throw Mistake(spec.block.span, "no step has all of the random parameters",
                  "put them under the 'params' at the top of the file, and in that step's 'over'");
  }
  if (spec.block.find("metric") == nullptr) return {steps.front()};
  return find_metric(spec.block, description, steps, std::nullopt,
                     "a step that has all of the random parameters");
}

// Within one search, the lists have one value each, and the sampler chooses the rest.
void check_sources(const SearchOutline& search, const StepSpec& writer,
                   const Description& description) {
  const auto check = [&](const ParamSpec& param, bool may_use_random) {
    for (const ParamSpec* source : with_sources({param.name}, writer, description)) {
      if (!source->is_axis() || source->name == kSampleAxis ||
          (is_random(source) ? may_use_random : std::ranges::count(search.split_by, source) > 0))
        continue;
      throw Mistake(
          param.span,
          fmt::format("in a search, '{}' cannot depend on '{}'", param.name, source->name),
          may_use_random ? "a trial has one value of it for all of its seeds"
                         : "each of its values would have a search of its own; to take the mean "
                           "over them, name it in the search's 'seeds'");
    }
  };
  for (const ParamSpec* param : search.split_by) check(*param, false);
  for (const ParamSpec* param : search.params) check(*param, true);
}

void mark_awaiting_links(const NameSet& split_by, Outline& outline) {
  for (StepOutline& ours : outline.steps) {
    for (Link& link : ours.links) {
      const StepOutline& theirs = outline.steps[link.step];
      const auto is_left_open = [&](const std::string& name) {
        return (theirs.drawn.contains(name) || split_by.contains(name)) &&
               !link.shared.contains(name);
      };
      link.awaits_search = link.until != Until::kNothing && !theirs.drawn.empty() &&
                           (ours.drawn.empty() || std::ranges::any_of(theirs.varied, is_left_open));
    }
  }
}

SearchOutline make_search_outline(const Description& description, const SearchSpec& spec,
                                  Outline& outline) {
  SearchOutline search{.params = random_params_of(description)};
  search.metric = choose_metric(description, spec, outline, search.params);
  search.writer = outline.writer_behind(search.metric.step);
  const StepSpec& writer = description.steps[search.writer];

  NameSet split_by = setting_params_of(search.writer, description, outline);
  for (const ParamSpec* param : search.params) split_by.erase(param->name);
  search.split_by = with_sources(split_by, writer, description);
  std::erase_if(search.split_by, [&](const ParamSpec* p) { return !split_by.contains(p->name); });
  check_sources(search, writer, description);
  mark_awaiting_links(split_by, outline);

  for (StepOutline& step : outline.steps)
    step.has_trials =
        has_all_drawn(step, search.params) && std::ranges::includes(step.params, split_by);
  for (const StepIndex step : upstream_of(search.metric.step, outline)) {
    const StepOutline& ours = outline.steps[step];
    if (ours.has_trials) search.steps.push_back(step);
    const auto link = std::ranges::find_if(ours.links, &Link::awaits_search);
    if (link == ours.links.end()) continue;
    throw Mistake(
        description.steps[step].name.span,
        fmt::format("'{}' waits for all trials of '{}', and the search waits for it",
                    description.steps[step].name.text, description.steps[link->step].name.text),
        "let it vary over the same parameters, or take the metric from an earlier step");
  }
  return search;
}

}  // namespace

void note_drawn_params(const Description& description, Outline& outline) {
  if (!description.search) return;
  StepOutline& ours = outline.steps.back();
  if (ours.followed) {
    ours.drawn = outline.steps[*ours.followed].drawn;
  } else {
    add_drawn(description.params, ours.drawn);
    std::erase_if(ours.drawn,
                  [&](const std::string& name) { return !ours.carried.contains(name); });
  }
  add_drawn(description.steps[outline.steps.size() - 1].params, ours.drawn);
}

NameSet setting_params_of(StepIndex step, const Description& description, const Outline& outline) {
  const StepOutline& ours = outline.steps[step];
  const ParamList searched = random_params_of(description);
  // One trained model is judged on each value of a later step's own list.
  const bool judges = std::ranges::any_of(upstream_of(step, outline), [&](StepIndex other) {
    return other != step && description.search && has_all_drawn(ours, searched) &&
           has_all_drawn(outline.steps[other], searched);
  });
  NameSet names = ours.varied;
  std::erase_if(names, [&](const std::string& name) {
    return (description.seeds.contains(name) && !ours.drawn.contains(name)) ||
           (judges && !ours.carried.contains(name));
  });
  return names;
}

void outline_search(const Description& description, Outline& outline, Diagnostics& diagnostics) {
  // Another mistake may have left the parameters incomplete.
  if (!description.search || diagnostics.has_errors()) return;
  attempt(diagnostics, [&] {
    outline.search = make_search_outline(description, *description.search, outline);
    const MetricChoice& choice = outline.search->metric;
    if (!choice.metric.empty()) outline.steps[choice.step].goals[choice.metric] = choice.goal;
  });
}

ParamList with_sources(NameSet names, const StepSpec& step, const Description& description) {
  const ParamList own = closure_of(names, step.params);
  for (const ParamSpec* param : own) names.insert(param->uses.begin(), param->uses.end());
  for (const ParamSpec* param : own) names.erase(param->name);
  ParamList all = closure_of(std::move(names), description.params);
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

}  // namespace muster::native

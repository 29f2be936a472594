#include "formats/native/expand.h"

#include <algorithm>
#include <unordered_set>

#include "base/strings.h"
#include "formats/native/rules.h"

namespace muster::native {
namespace {

bool all_hold(const std::vector<Text>& conditions, const python::Scope& scope) {
  return std::ranges::all_of(conditions,
                             [&](const Text& text) { return text.evaluate(scope).truthy(); });
}

// The writer's parameters, and then the checkpoint's. A writer that is itself a follower hands its
// own `file` down under another name.
Params inherited_params(const Campaign& campaign, const Checkpoint& checkpoint) {
  const Task& writer = campaign.tasks[checkpoint.writer];
  Params params;
  for (Param param : writer.params.all()) {
    const std::string name = param.root() == "file"
                                 ? fmt::format("file.{}_{}", campaign.step_of(writer).name,
                                               param.name.substr(param.name.find('.') + 1))
                                 : std::string(param.name);
    param.name = name;
    params.add(param);
  }
  params.add({"file", checkpoint.path, Param::Form::kString});
  if (checkpoint.version > 1) params.add({"file.version", std::to_string(checkpoint.version)});
  return params;
}

bool depends_on_file(const StepSpec& step) {
  std::vector<const Text*> texts = step.kind_texts();
  for (const ParamSpec& param : step.params)
    std::ranges::copy(param.texts(), std::back_inserter(texts));
  return std::ranges::any_of(texts, [](const Text* text) {
    return std::ranges::count(text->references(), "file", &python::Reference::name) > 0;
  });
}

}  // namespace

Expander::Expander(const Description& description, const Outline& outline, const std::string& home)
    : description_(description), outline_(outline), space_(home, warnings_), linker_(outline) {
  for (StepIndex step = 0; step < description.steps.size(); ++step) {
    kinds_.emplace_back(spec(step), step, outline.steps[step].goals);
  }
}

void Expander::expand(Campaign& campaign, Diagnostics& diagnostics) {
  if (!attempt(diagnostics, [&] { bind_constants(); }) ||
      !attempt(diagnostics, [&] { check_size(); })) {
    return;
  }
  if (const auto& limit = description_.max_failures) {
    attempt(diagnostics, [&] {
      campaign.max_failures =
          read_count(*limit, limit->render(expansion_.constants), "max_failures", 1, INT64_MAX);
    });
  }
  campaign.experiment_params.assign(outline_.experiment_params.begin(),
                                    outline_.experiment_params.end());
  for (StepIndex step = 0; step < description_.steps.size(); ++step) {
    campaign.steps.push_back({.name = spec(step).name.text,
                              .span = spec(step).name.span,
                              .setting_spans = spec(step).setting_spans});
    if (const auto& pick = outline_.steps[step].pick)
      campaign.steps.back().pick = {pick->step, pick->metric, pick->goal};
    attempt(diagnostics, [&] {
      describe_step(step, campaign.steps.back());
      spec(step).follow ? expect_kind(step, campaign) : make_tasks(step, campaign);
    });
  }
  linker_.forget_settled_links();
  diagnostics.add_all(warnings_);
  if (!diagnostics.has_errors()) warn_of_gaps(campaign, diagnostics);
}

void Expander::bind_constants() {
  Bindings bindings;
  space_.for_each(closure_of(outline_.constants, description_.params), {}, bindings, [&] {
    expansion_.constants = bindings;
    return true;
  });
}

// The campaign's parameters that have to be walked to find a step's points.
ParamList Expander::walked_for(StepIndex step) const {
  NameSet names = outline_.steps[step].visible;
  for (const Text& condition : description_.where) {
    for (const python::Reference& reference : description_.references_in(condition))
      names.insert(reference.name);
  }
  return closure_of(std::move(names), description_.params);
}

ParamList Expander::own_params(StepIndex step) const {
  ParamList own;
  for (const ParamSpec& param : spec(step).params) {
    if (param.form != ParamSpec::Form::kLate) own.push_back(&param);
  }
  return own;
}

void Expander::check_size() {
  int64_t total = 0;
  for (StepIndex step = 0; step < description_.steps.size(); ++step) {
    ParamList params = closure_of(outline_.steps[step].visible, description_.params);
    std::ranges::copy(own_params(step), std::back_inserter(params));
    // Parameters that depend on a checkpoint cannot be counted yet.
    if (spec(step).follow)
      std::erase_if(params, [](const ParamSpec* param) { return !param->uses.empty(); });
    Bindings bindings;
    total += space_.count(params, bindings, kMaxTasks);
    if (total <= kMaxTasks) {
      params = walked_for(step);
      if (space_.count(params, bindings, kMaxTasks) <= kMaxTasks) continue;
    }
    throw Mistake(widest_of(params, spec(step).name.span),
                  fmt::format("the campaign has more than {} tasks", with_commas(kMaxTasks)),
                  "lists multiply, and are counted before 'where'; take fewer values, or let "
                  "each task handle several");
  }
}

SourceSpan Expander::widest_of(const ParamList& params, SourceSpan span) {
  int64_t widest = 0;
  for (const ParamSpec* param : params) {
    const int64_t size = param->uses.empty() ? space_.constant_choices(*param).size() : 0;
    if (size > widest) std::tie(widest, span) = std::tie(size, param->span);
  }
  return span;
}

void Expander::describe_step(StepIndex index, Step& step) {
  const StepSpec& given = spec(index);
  const StepOutline& outline = outline_.steps[index];
  const Bindings& constants = expansion_.constants;
  if (const auto& limit = given.max_parallel) {
    step.max_parallel = static_cast<int>(
        read_count(*limit, limit->render(constants), "max_parallel", 1, INT32_MAX));
  }
  for (const Link& link : outline.links) step.needs.emplace_back(link.step, link.until);
  if (given.follow) {
    step.follows = make_follow_rule(*given.follow, constants);
    step.follows->step = outline.followed.value_or(0);
  }
  if (given.stop && outline.stop) {
    step.stop = make_stop_rule(*given.stop, constants);
    step.stop->metric = outline.stop->metric;
    if (outline.stop->step != index) step.stop->judge = outline.stop->step;
  }
  if (given.checkpoint) kinds_[index].let_save(make_save_protocol(*given.checkpoint, constants));

  Bindings assumed;
  const auto assume = [&](const ParamSpec& param) {
    if (param.was) assumed.bind(param.name, param.was->evaluate(constants), Param::Role::kVaried);
  };
  for (const ParamSpec& param : description_.params) {
    if (outline.carried.contains(param.name)) assume(param);
  }
  for (std::optional<StepIndex> owner = index; owner; owner = outline_.steps[*owner].followed) {
    std::ranges::for_each(spec(*owner).params, assume);
  }
  step.assumed = pack(assumed, outline.params, index);
}

void Expander::make_tasks(StepIndex step, Campaign& campaign) {
  const StepOutline& outline = outline_.steps[step];
  const ParamList walked = walked_for(step);
  const ParamList own = own_params(step);
  NameSet distinct = outline.carried;  // What tells one of the step's points from another.
  if (outline.visible.contains(kSampleAxis)) distinct.emplace(kSampleAxis);
  const bool projects = std::ranges::any_of(walked, [&](const ParamSpec* param) {
    return param->is_axis() && !distinct.contains(param->name);
  });

  std::unordered_set<Key> seen;
  Bindings point;
  space_.for_each(walked, outline.promoted, point, [&] {
    if (!all_hold(description_.where, point)) return true;
    if (projects && !seen.insert(identity_of("", pack(point, distinct, step))).second) return true;
    Bindings ours = point.subset(outline.visible);
    space_.for_each(own, {}, ours, [&] {
      if (!all_hold(spec(step).where, ours)) return true;
      Params params = pack(ours, outline.params, step);
      const KindIndex kind = kinds_[step].kind_for(campaign, ours, params);
      campaign.tasks.push_back({.kind = kind, .params = std::move(params)});
      linker_.link(campaign, campaign.tasks.size() - 1);
      return true;
    });
    return !distinct.empty();  // Otherwise every further point projects onto this one.
  });
}

void Expander::for_each_follower_point(StepIndex step, const Params& inherited,
                                       const std::string& file, const VisitPoint& visit) {
  Bindings bindings;
  bindings.bind("file", python::Value::string(file), Param::Role::kVaried);
  bindings.append(Bindings(inherited, expansion_.composites));
  const ParamList own = own_params(step);
  NameSet own_names;
  for (const ParamSpec* param : own) own_names.insert(param->name);
  NameSet constants = outline_.constants;
  std::erase_if(constants, [&](const std::string& name) { return own_names.contains(name); });
  bindings.append(expansion_.constants.subset(constants));

  space_.for_each(own, {}, bindings, [&] {
    visit(bindings, Params(inherited.packed() + pack(bindings, own_names, step).packed()));
    return true;
  });
}

// Tries the follower out on a checkpoint that might come.
void Expander::expect_kind(StepIndex step, Campaign& campaign) {
  const auto writer = std::ranges::find(
      campaign.tasks, outline_.steps[step].followed,
      [&](const Task& task) { return std::optional(campaign.kind_of(task).step); });
  if (writer == campaign.tasks.end()) return;
  std::optional<KindIndex>& expected = campaign.steps[step].expected_kind;
  try {
    for_each_follower_point(step, writer->params, "1",
                            [&](const Bindings& bindings, const Params& params) {
                              if (!expected)
                                expected = kinds_[step].kind_for(campaign, bindings, params);
                            });
  } catch (const Mistake&) {
    if (!depends_on_file(spec(step))) throw;
  }
}

std::vector<Membership> Expander::grow(Campaign& campaign, CheckpointIndex index) {
  Checkpoint& checkpoint = campaign.checkpoints[index];
  const StepIndex step = checkpoint.follower;
  std::vector<Task> tasks;
  for_each_follower_point(
      step, inherited_params(campaign, checkpoint), campaign.file_of(checkpoint),
      [&](const Bindings& bindings, Params params) {
        if (std::ssize(campaign.tasks) + std::ssize(tasks) >= kMaxTasks) {
          throw Mistake(
              spec(step).name.span,
              fmt::format("the campaign would have more than {} tasks", with_commas(kMaxTasks)));
        }
        if (!all_hold(spec(step).where, bindings)) return;
        const KindIndex kind = kinds_[step].kind_for(campaign, bindings, params);
        tasks.push_back({.kind = kind, .params = std::move(params), .checkpoint = index});
      });

  std::vector<Membership> joined;
  for (Task& task : tasks) {
    checkpoint.judges.push_back(campaign.tasks.size());
    campaign.tasks.push_back(std::move(task));
    std::ranges::copy(linker_.link(campaign, checkpoint.judges.back()), std::back_inserter(joined));
  }
  return joined;
}

void Expander::warn_of_gaps(const Campaign& campaign, Diagnostics& diagnostics) const {
  std::vector<int64_t> task_counts(campaign.steps.size());
  std::map<std::pair<StepIndex, StepIndex>, int64_t> lonely;
  for (const Task& task : campaign.tasks) {
    const StepIndex step = campaign.kind_of(task).step;
    ++task_counts[step];
    for (const GateIndex gate : task.gates) {
      const StepIndex needed = campaign.gates[gate].step;
      if (campaign.gates[gate].members.empty() && !spec(needed).follow) ++lonely[{step, needed}];
    }
  }
  for (const auto& [steps, count] : lonely) {
    diagnostics
        .warning(campaign.steps[steps.first].span_of("needs"),
                 "{} of '{}' will wait for nothing: no task of '{}' has the same parameters",
                 count_of(count, "task"), spec(steps.first).name.text, spec(steps.second).name.text)
        .hint("a 'where' at the top of the file filters all steps alike");
  }
  for (StepIndex step = 0; step < campaign.steps.size(); ++step) {
    if (task_counts[step] > 0 || spec(step).follow) continue;
    diagnostics.warning(spec(step).name.span, "step '{}' has no tasks", spec(step).name.text)
        .hint("'where' lets none through; note that 1 is a number, and '1' is text");
  }
}

Params Expander::pack(const Bindings& bindings, const NameSet& names, StepIndex step) {
  try {
    return bindings.pack(names, expansion_.composites);
  } catch (const Error& error) {
    throw Mistake(spec(step).name.span, error.what(), "no program can be given one");
  }
}

}  // namespace muster::native

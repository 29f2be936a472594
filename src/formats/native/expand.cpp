#include "formats/native/expand.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/native/gpu_settings.h"
#include "formats/native/rules.h"
#include "formats/native/samples.h"

namespace muster::native {
namespace {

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
    points_.emplace_back(description, outline, step);
  }
}

void Expander::expand(Campaign& campaign, Diagnostics& diagnostics) {
  if (!attempt(diagnostics, [&] { bind_constants(); }) ||
      !attempt(diagnostics, [&] { check_size(); }) ||
      !attempt(diagnostics, [&] { prepare_draws(diagnostics); })) {
    return;
  }
  if (const auto& limit = description_.max_failures) {
    attempt(diagnostics, [&] {
      campaign.max_failures =
          read_count(*limit, limit->render(expansion_.constants), "max_failures", 1, INT64_MAX);
    });
  }
  campaign.notify = description_.notify;
  campaign.experiment_params.assign(outline_.experiment_params.begin(),
                                    outline_.experiment_params.end());
  for (StepIndex step = 0; step < description_.steps.size(); ++step) {
    campaign.steps.push_back({.name = spec(step).name.text,
                              .command_number = command_number(campaign, spec(step)),
                              .span = spec(step).name.span,
                              .setting_spans = spec(step).setting_spans});
    attempt(diagnostics, [&] {
      describe_step(step, campaign.steps.back());
      if (!spec(step).follow && !is_searched(step)) make_tasks(step, campaign);
    });
  }
}

void Expander::finish(Campaign& campaign, Diagnostics& diagnostics) {
  for (StepIndex step = 0; step < campaign.steps.size(); ++step) {
    if (spec(step).follow) attempt(diagnostics, [&] { expect_kind(step, campaign); });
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

void Expander::prepare_draws(Diagnostics& diagnostics) {
  if (!outline_.search)
    return skip_repeated_samples(description_, expansion_.constants, space_, diagnostics);
  space_.pin(*find_param(description_.params, kSampleAxis), Choices(python::Value::integer(0)));
  // A stored trial may have any of the choices, and a list can be told only by its known text.
  for (const ParamSpec* param : outline_.search->params) {
    for (const python::Value& choice : param->random.choices) {
      Bindings bindings;
      bindings.bind(param->name, choice, Param::Role::kVaried);
      pack(bindings, {param->name}, outline_.search->writer);
    }
  }
}

void Expander::check_size() {
  int64_t total = 0;
  for (StepIndex step = 0; step < description_.steps.size(); ++step) {
    ParamList params = closure_of(outline_.steps[step].visible, description_.params);
    std::ranges::copy(points_[step].own(), std::back_inserter(params));
    // Parameters that depend on a checkpoint cannot be counted yet.
    if (spec(step).follow)
      std::erase_if(params, [](const ParamSpec* param) { return !param->uses.empty(); });
    Bindings bindings;
    total += space_.count(params, bindings, kMaxTasks);
    if (total <= kMaxTasks) {
      params = points_[step].walked();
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
  if (is_searched(index)) {
    const bool decides = std::ranges::count(outline_.searched().steps, index) > 0;
    step.searched = decides ? Searched::kDecides : Searched::kYes;
  }
  if (outline_.search && outline_.search->metric.step == index)
    step.setting_spans["search"] = description_.searched().block.span;
  if (const auto& pick = outline.pick) {
    const ParamSpec* ranks = find_param(given.params, kRankParam);
    step.pick = {pick->step, pick->metric, pick->goal,
                 ranks != nullptr ? static_cast<int>(space_.constant_choices(*ranks).size()) : 1,
                 is_searched(pick->step) && !outline.picks_by.empty()};
  }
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

void Expander::for_each_task(StepIndex step, Campaign& campaign,
                             const std::function<void(Task)>& visit) {
  points_[step].for_each(space_, [&](const Bindings& point) {
    Params params = pack(point, outline_.steps[step].params, step);
    const KindIndex kind = kinds_[step].kind_for(campaign, point, params);
    visit({.kind = kind, .params = std::move(params)});
    return true;
  });
}

void Expander::make_tasks(StepIndex step, Campaign& campaign) {
  const auto repeats = [](const ParamSpec* param) { return may_repeat(*param); };
  const bool may_have_twins = std::ranges::any_of(points_[step].walked(), repeats) ||
                              std::ranges::any_of(points_[step].own(), repeats);
  for_each_task(step, campaign, [&](Task task) {
    if (may_have_twins && !made_.insert(identity_of(spec(step).name.text, task.params)).second)
      return;
    campaign.tasks.push_back(std::move(task));
    linker_.link(campaign, campaign.tasks.size() - 1);
  });
}

std::vector<Membership> Expander::grow_trial(Campaign& campaign, int64_t number) {
  const std::string text = std::to_string(number);
  std::vector<Task> tasks;
  for (StepIndex step = 0; step < description_.steps.size(); ++step) {
    if (!is_searched(step) || spec(step).follow) continue;
    for_each_task(step, campaign, [&](Task task) {
      if (outline_.steps[step].has_trials)
        task.params.add({kTrialParam, text, Param::Form::kPlain, Param::Role::kDerived, 1});
      tasks.push_back(std::move(task));
    });
  }
  std::vector<Membership> joined;
  for (Task& task : tasks) {
    // Trials share the tasks of a step that has only some of their parameters.
    if (!made_.insert(identity_of(campaign.step_of(task).name, task.params)).second) continue;
    campaign.tasks.push_back(std::move(task));
    std::ranges::copy(linker_.link(campaign, campaign.tasks.size() - 1),
                      std::back_inserter(joined));
  }
  return joined;
}

void Expander::try_out_trial(Campaign& campaign) {
  for (StepIndex step = 0; step < description_.steps.size(); ++step) {
    if (!is_searched(step) || spec(step).follow) continue;
    for_each_task(step, campaign, [&](Task task) {
      campaign.steps[step].expected_params = std::move(task.params);
    });
  }
}

bool Expander::would_make(StepIndex step, const std::set<Key>& identities) {
  return !points_[step].for_each(space_, [&](const Bindings& point) {
    return !identities.contains(
        identity_of(spec(step).name.text, pack(point, outline_.steps[step].params, step)));
  });
}

void Expander::for_each_follower_point(StepIndex step, const Params& inherited,
                                       const std::string& file, const VisitPoint& visit) {
  Bindings bindings;
  bindings.bind("file", python::Value::string(file), Param::Role::kVaried);
  bindings.append(Bindings(inherited, expansion_.composites));
  const ParamList& own = points_[step].own();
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
  const StepIndex followed = outline_.steps[step].followed.value_or(0);
  const auto writer = std::ranges::find(
      campaign.tasks, followed, [&](const Task& task) { return campaign.kind_of(task).step; });
  const bool has_writer = writer != campaign.tasks.end();
  const Params& inherited = has_writer ? writer->params : campaign.steps[followed].expected_params;
  if (!has_writer && inherited == Params()) return;
  std::optional<KindIndex>& expected = campaign.steps[step].expected_kind;
  try {
    for_each_follower_point(step, inherited, "1",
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
      if (campaign.gates[gate].members.empty() && !spec(needed).follow && !is_searched(needed))
        ++lonely[{step, needed}];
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
    if (task_counts[step] > 0 || spec(step).follow || is_searched(step)) continue;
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

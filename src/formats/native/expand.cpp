#include "formats/native/expand.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/strings.h"
#include "formats/native/kinds.h"

namespace muster::native {
namespace {

bool all_hold(const std::vector<Text>& conditions, const python::Scope& scope) {
  return std::ranges::all_of(conditions,
                             [&](const Text& text) { return text.evaluate(scope).truthy(); });
}

// Stands for the values that a task has of the parameters in `names`.
Key projection(const Params& params, const NameSet& names) {
  Params chosen;
  for (const Param& param : params.all()) {
    if (names.contains(param.root())) chosen.add({param.name, param.text});
  }
  return identity_of("", chosen);
}

class Expander {
 public:
  Expander(const Description& description, const Outline& outline, Space& space, Campaign& campaign,
           Diagnostics& diagnostics)
      : description_(description),
        outline_(outline),
        space_(space),
        campaign_(campaign),
        diagnostics_(diagnostics) {}

  Expansion expand() && {
    if (!attempt(diagnostics_, [&] { bind_constants(); }) ||
        !attempt(diagnostics_, [&] { check_size(); })) {
      return {};
    }
    for (StepIndex step = 0; step < description_.steps.size(); ++step) {
      first_task_.push_back(campaign_.tasks.size());
      campaign_.steps.push_back({.name = spec(step).name.text,
                                 .span = spec(step).name.span,
                                 .setting_spans = spec(step).setting_spans});
      attempt(diagnostics_, [&] {
        describe_step(step);
        make_tasks(step);
      });
    }
    first_task_.push_back(campaign_.tasks.size());
    if (diagnostics_.has_errors()) return {};

    for (StepIndex step = 0; step < description_.steps.size(); ++step) {
      for (const Link& link : outline_.steps[step].links) make_gates(step, link);
      warn_if_empty(step);
    }
    return std::move(expansion_);
  }

 private:
  const StepSpec& spec(StepIndex step) const { return description_.steps[step]; }

  void bind_constants() {
    Bindings bindings;
    space_.for_each(closure_of(outline_.constants, description_.params), {}, bindings, [&] {
      expansion_.constants = bindings;
      return true;
    });
  }

  // The campaign's parameters that have to be walked to find a step's points.
  ParamList walked_for(StepIndex step) const {
    NameSet names = outline_.steps[step].visible;
    for (const Text& condition : description_.where) {
      for (const python::Reference& reference : condition.references())
        names.insert(reference.name);
    }
    return closure_of(std::move(names), description_.params);
  }

  ParamList own_params(StepIndex step) const {
    ParamList own;
    for (const ParamSpec& param : spec(step).params) {
      if (param.form != ParamSpec::Form::kLate) own.push_back(&param);
    }
    return own;
  }

  void check_size() {
    int64_t total = 0;
    for (StepIndex step = 0; step < description_.steps.size(); ++step) {
      ParamList params = closure_of(outline_.steps[step].visible, description_.params);
      std::ranges::copy(own_params(step), std::back_inserter(params));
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

  SourceSpan widest_of(const ParamList& params, SourceSpan span) {
    int64_t widest = 0;
    for (const ParamSpec* param : params) {
      const int64_t size = param->uses.empty() ? space_.constant_choices(*param).size() : 0;
      if (size > widest) std::tie(widest, span) = std::tie(size, param->span);
    }
    return span;
  }

  void describe_step(StepIndex index) {
    Step& step = campaign_.steps[index];
    if (const auto& limit = spec(index).max_parallel) {
      step.max_parallel = static_cast<int>(
          read_count(*limit, limit->render(expansion_.constants), "max_parallel", 1, INT32_MAX));
    }
    const StepOutline& outline = outline_.steps[index];
    Bindings assumed;
    const auto assume = [&](const ParamSpec& param) {
      if (!param.was) return;
      assumed.bind(param.name, param.was->evaluate(expansion_.constants), Param::Role::kVaried);
    };
    for (const ParamSpec& param : description_.params) {
      if (outline.carried.contains(param.name)) assume(param);
    }
    std::ranges::for_each(spec(index).params, assume);
    step.assumed = pack(assumed, outline.params, index);
  }

  void make_tasks(StepIndex step) {
    const StepOutline& outline = outline_.steps[step];
    const ParamList walked = walked_for(step);
    const ParamList own = own_params(step);
    const bool projects = std::ranges::any_of(walked, [&](const ParamSpec* param) {
      return param->is_axis() && !outline.carried.contains(param->name);
    });

    KindMaker kinds(spec(step), step, campaign_);
    std::unordered_set<Key> seen;
    Bindings point;
    space_.for_each(walked, outline.promoted, point, [&] {
      if (!all_hold(description_.where, point)) return true;
      if (projects && !seen.insert(identity_of("", pack(point, outline.carried, step))).second) {
        return true;
      }
      Bindings ours = point.subset(outline.visible);
      space_.for_each(own, {}, ours, [&] {
        if (!all_hold(spec(step).where, ours)) return true;
        campaign_.tasks.push_back(
            {.kind = kinds.kind_for(ours), .params = pack(ours, outline.params, step)});
        return true;
      });
      return !outline.carried.empty();  // Otherwise every further point projects onto this one.
    });
  }

  Params pack(const Bindings& bindings, const NameSet& names, StepIndex step) {
    try {
      return bindings.pack(names, expansion_.composites);
    } catch (const Error& error) {
      throw Mistake(spec(step).name.span, error.what(), "no program can be given one");
    }
  }

  void make_gates(StepIndex step, const Link& link) {
    std::unordered_map<Key, GateIndex> gates;
    const auto gate_for = [&](TaskIndex task) {
      const auto [place, is_new] = gates.try_emplace(
          projection(campaign_.tasks[task].params, link.shared), campaign_.gates.size());
      if (is_new) campaign_.gates.push_back({.step = link.step, .until = link.until});
      return place->second;
    };
    for (TaskIndex task = first_task_[link.step]; task < first_task_[link.step + 1]; ++task) {
      const GateIndex gate = gate_for(task);
      campaign_.gates[gate].members.push_back(task);
    }
    int64_t lonely = 0;
    for (TaskIndex task = first_task_[step]; task < first_task_[step + 1]; ++task) {
      const GateIndex gate = gate_for(task);
      campaign_.tasks[task].gates.push_back(gate);
      lonely += campaign_.gates[gate].members.empty() ? 1 : 0;
    }
    if (lonely > 0) {
      diagnostics_
          .warning(campaign_.steps[step].span_of("needs"),
                   "{} of '{}' will wait for nothing: no task of '{}' has the same parameters",
                   count_of(lonely, "task"), spec(step).name.text, spec(link.step).name.text)
          .hint("a 'where' at the top of the file filters all steps alike");
    }
  }

  void warn_if_empty(StepIndex step) {
    if (first_task_[step] != first_task_[step + 1]) return;
    diagnostics_.warning(spec(step).name.span, "step '{}' has no tasks", spec(step).name.text)
        .hint("'where' lets none through; note that 1 is a number, and '1' is text");
  }

  const Description& description_;
  const Outline& outline_;
  Space& space_;
  Campaign& campaign_;
  Diagnostics& diagnostics_;
  Expansion expansion_;
  std::vector<TaskIndex> first_task_;  // Of each step, and one past the last.
};

}  // namespace

Expansion expand(const Description& description, const Outline& outline, Space& space,
                 Campaign& campaign, Diagnostics& diagnostics) {
  return Expander(description, outline, space, campaign, diagnostics).expand();
}

}  // namespace muster::native

#include "formats/jube/expansion.h"

#include "base/errors.h"
#include "base/strings.h"
#include "model/campaign.h"

namespace muster::jube {
namespace {

using Stage = Binding::Stage;

// The `jube_wp_` variables become known in this order, since each may depend on those before.
enum class Known { kNothing, kIds, kPaths, kAll };

bool is_known(std::string_view name, Known known) {
  if (!name.starts_with("jube_wp_")) return true;
  if (name == "jube_wp_envstr" || name == "jube_wp_envlist") return known == Known::kAll;
  if (name.ends_with("path") || name == "jube_wp_status") return known >= Known::kPaths;
  return known >= Known::kIds;
}

EvaluationContext evaluation_context(const Context& context, const Scope& scope, Known known) {
  return {.variables =
              [&scope, known](std::string_view name) {
                return is_known(name, known) ? scope.variable(name) : std::nullopt;
              },
          .may_come = [known](std::string_view name) { return !is_known(name, known); },
          .tags = context.tags,
          .makes_lists = known == Known::kNothing};
}

bool are_alike(const Parameter& a, const Parameter& b) { return &a == &b || a.text == b.text; }

class Expander {
 public:
  Expander(const Context& context, size_t step, const std::vector<const Workpackage*>& parents,
           WorkpackageId first_id, Diagnostics& diagnostics)
      : context_(context),
        benchmark_(context.benchmark),
        step_(benchmark_.steps[step]),
        first_id_(first_id),
        diagnostics_(diagnostics) {
    Workpackage draft{.step = step};
    for (const Workpackage* parent : parents) inherit(draft, *parent);
    reopen(draft.bindings);
    expand(std::move(draft));
  }

  StepExpansion take() && { return std::move(expansion_); }

 private:
  void inherit(Workpackage& draft, const Workpackage& parent) const {
    draft.parents.push_back(parent.id);
    draft.iteration = draft.iteration * benchmark_.steps[parent.step].iterations + parent.iteration;
    for (const Binding& binding : parent.bindings) {
      if (draft.parents.size() > 1 && find_binding(draft.bindings, binding.name()) != nullptr)
        continue;
      const bool is_updated = binding.parameter->is_updated_by(UpdateMode::kStep);
      draft.bindings.push_back(is_updated ? Binding::of(*binding.parameter) : binding);
    }
  }

  // Lists are split a round at a time, and the name of a set may depend on a value from any round.
  void expand(Workpackage draft) {
    const Scope scope(context_, draft);
    EvaluationContext evaluation = evaluation_context(context_, scope, Known::kNothing);
    const Use* unresolved = nullptr;
    evaluation.may_come = [&](std::string_view name) {
      return !is_known(name, Known::kNothing) ||
             (unresolved != nullptr && is_defined_somewhere(name));
    };
    do {
      const size_t had = draft.uses.size();
      if (!use_sets(draft, evaluation, unresolved)) return;
      if (had != draft.uses.size()) reopen(draft.bindings);
      if (split_lists(draft)) return;  // Values written as lists vary slowest.
      advance(draft.bindings, evaluation);
    } while (unresolved != nullptr && set_name(*unresolved, draft, evaluation));
    if (split_lists(draft)) return;
    if (unresolved != nullptr) {
      refuse(unresolved->span, fmt::format("the name '{}' cannot be worked out", unresolved->name),
             "its parameters must come from another set that the step uses, or from a parent");
    }
    for (int iteration = 0; iteration < step_.iterations; ++iteration) add(draft, iteration);
  }

  bool is_defined_somewhere(std::string_view name) const {
    return std::ranges::any_of(benchmark_.parameter_sets, [&](const ParameterSet& set) {
      return find_named(set.parameters, name) != nullptr;
    });
  }

  std::optional<std::string> set_name(const Use& use, const Workpackage& draft,
                                      const EvaluationContext& evaluation) const {
    const std::string name = substitute(use.name, [&](std::string_view reference) {
      return find_binding(draft.bindings, reference) != nullptr ? Scope(context_, draft)(reference)
                                                                : evaluation.variables(reference);
    });
    return names_in(name).empty() ? std::optional(std::string(trim(name))) : std::nullopt;
  }

  // Takes in the sets whose names are known by now. Gives false if one disagrees with the parents.
  bool use_sets(Workpackage& draft, const EvaluationContext& evaluation, const Use*& unresolved) {
    unresolved = nullptr;
    for (const Use& use : step_.uses) {
      const auto name = set_name(use, draft, evaluation);
      if (!name && unresolved == nullptr) unresolved = &use;
      if (!name || name->empty() || std::ranges::count(draft.uses, *name) > 0) continue;
      if (const ParameterSet* set = find_named(benchmark_.parameter_sets, *name)) {
        for (const Parameter& parameter : set->parameters) {
          if (!bind(draft, parameter)) return false;
        }
      } else if (std::ranges::count(benchmark_.usable_sets(), *name) == 0) {
        refuse(use.span, fmt::format("there is no set called '{}'", *name),
               suggest(*name, benchmark_.usable_sets()));
      }
      draft.uses.push_back(*name);
    }
    return true;
  }

  bool bind(Workpackage& draft, const Parameter& parameter) {
    Binding* earlier = find_binding(draft.bindings, parameter.name);
    if (earlier == nullptr) {
      draft.bindings.push_back(Binding::of(parameter));
      return true;
    }
    for (const std::string& used : draft.uses) {
      const ParameterSet* set = find_named(benchmark_.parameter_sets, used);
      const Parameter* rival =
          set != nullptr ? find_named(set->parameters, parameter.name) : nullptr;
      if (rival == nullptr) continue;
      if (are_alike(*rival, parameter)) return true;
      refuse(parameter.span,
             fmt::format("step '{}' uses both '{}' and '{}', which disagree on '{}'", step_.name,
                         used, parameter.set, parameter.name),
             "to override a parameter, start one set from the other with 'init_with'");
    }
    const auto is_renewed = [](const Parameter& one) {
      return one.is_updated_by(UpdateMode::kUse) || one.is_updated_by(UpdateMode::kStep);
    };
    if (is_renewed(*earlier->parameter) || is_renewed(parameter)) {
      *earlier = Binding::of(parameter);
    } else if (!are_alike(*earlier->parameter, parameter)) {
      expansion_.disputed = &parameter;
      return false;
    }
    return true;
  }

  // Expands each combination of the lists, the last varying fastest. False if there are no lists.
  bool split_lists(Workpackage& draft) {
    struct List {
      Binding* binding;
      std::vector<std::string> values;
    };
    std::vector<List> lists;
    int64_t combinations = 1;
    for (Binding& binding : draft.bindings) {
      if (binding.stage != Stage::kList) continue;
      lists.push_back({&binding, split_values(binding.text, binding.parameter->separator)});
      binding.stage = Stage::kText;
      binding.is_swept = true;
      combinations *= std::ssize(lists.back().values);
      check_count(rounds_ * combinations * step_.iterations);
    }
    if (lists.empty()) return false;
    rounds_ *= combinations;
    for (int64_t combination = 0; combination < combinations; ++combination) {
      int64_t rest = combination;
      for (auto list = lists.rbegin(); list != lists.rend(); ++list) {
        list->binding->text = list->values[rest % std::ssize(list->values)];
        rest /= std::ssize(list->values);
      }
      expand(draft);
    }
    rounds_ /= combinations;
    return true;
  }

  void check_count(int64_t count) const {
    if (count <= kMaxTasks) return;
    refuse(
        step_.span,
        fmt::format("step '{}' has more than {} workpackages", step_.name, with_commas(kMaxTasks)),
        "a comma makes a list; give parameters that hold commas another 'separator'");
  }

  void add(Workpackage workpackage, int iteration) {
    workpackage.id = first_id_ + expansion_.workpackages.size();
    check_count(workpackage.id);
    if (iteration == 0) first_sibling_ = workpackage.id;
    workpackage.first_sibling = first_sibling_;
    workpackage.iteration = workpackage.iteration * step_.iterations + iteration;

    const Scope scope(context_, workpackage);
    for (const Known known : {Known::kIds, Known::kPaths, Known::kAll}) {
      if (known == Known::kPaths) place(context_, workpackage);
      const EvaluationContext evaluation = evaluation_context(context_, scope, known);
      reopen(workpackage.bindings);
      advance(workpackage.bindings, evaluation);
      if (known == Known::kAll) finish(workpackage.bindings, evaluation, diagnostics_);
    }
    try {
      if (scope.is_active(step_.active)) expansion_.workpackages.push_back(std::move(workpackage));
    } catch (const Error& error) {
      refuse(step_.span, error.what(), "text needs quotes in Python: '$name' == 'x'");
    }
  }

  const Context& context_;
  const Benchmark& benchmark_;
  const StepDefinition& step_;
  WorkpackageId first_id_;
  Diagnostics& diagnostics_;
  StepExpansion expansion_;
  WorkpackageId first_sibling_ = 0;
  int64_t rounds_ = 1;  // The product of the lists that are being split.
};

}  // namespace

bool agree(const Workpackage& a, const Workpackage& b) {
  return std::ranges::all_of(a.bindings, [&](const Binding& binding) {
    const Binding* other = find_binding(b.bindings, binding.name());
    return other == nullptr || binding.parameter->update != UpdateMode::kNever ||
           (binding.text == other->text && are_alike(*binding.parameter, *other->parameter));
  });
}

StepExpansion expand_step(const Context& context, size_t step,
                          const std::vector<const Workpackage*>& parents, WorkpackageId first_id,
                          Diagnostics& diagnostics) {
  return Expander(context, step, parents, first_id, diagnostics).take();
}

void update_for_cycle(const Context& context, Workpackage& workpackage, int cycle) {
  for (Binding& binding : workpackage.bindings) {
    if (!binding.parameter->is_updated_by(UpdateMode::kCycle) || binding.is_swept) continue;
    binding = Binding::of(*binding.parameter);
  }
  const Scope scope(context, workpackage, cycle);
  Diagnostics told_before;
  finish(workpackage.bindings, evaluation_context(context, scope, Known::kAll), told_before);
}

}  // namespace muster::jube

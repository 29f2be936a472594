#include "formats/native/points.h"

#include <algorithm>
#include <unordered_set>

namespace muster::native {

bool all_hold(const std::vector<Text>& conditions, const python::Scope& scope) {
  return std::ranges::all_of(conditions,
                             [&](const Text& text) { return text.evaluate(scope).truthy(); });
}

Points::Points(const Description& description, const Outline& outline, StepIndex step)
    : description_(description),
      step_(description.steps[step]),
      outline_(outline.steps[step]),
      distinct_(outline_.carried) {
  NameSet names = outline_.visible;
  for (const Text& condition : description.where) {
    for (const python::Reference& reference : description.references_in(condition))
      names.insert(reference.name);
  }
  walked_ = closure_of(std::move(names), description.params);
  for (const ParamSpec& param : step_.params) {
    if (param.form != ParamSpec::Form::kLate) own_.push_back(&param);
  }
  if (outline_.visible.contains(kSampleAxis)) distinct_.emplace(kSampleAxis);
  projects_ = std::ranges::any_of(walked_, [&](const ParamSpec* param) {
    return param->is_axis() && !distinct_.contains(param->name);
  });
}

bool Points::for_each(Space& space, const std::function<bool(const Bindings&)>& visit) const {
  std::unordered_set<Key> seen;
  Composites unused;
  Bindings point;
  bool goes_on = true;
  space.for_each(walked_, outline_.promoted, point, [&] {
    if (!all_hold(description_.where, point)) return true;
    const auto key = [&] { return identity_of("", point.pack(distinct_, unused)); };
    if (projects_ && !seen.insert(located_at(step_.name.span, key)).second) return true;
    Bindings ours = point.subset(outline_.visible);
    goes_on =
        space.for_each(own_, {}, ours, [&] { return !all_hold(step_.where, ours) || visit(ours); });
    // Without distinct parameters, every further combination projects onto this point.
    return goes_on && !distinct_.empty();
  });
  return goes_on;
}

}  // namespace muster::native

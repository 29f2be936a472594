#include "formats/native/search_space.h"

#include <algorithm>
#include <cmath>

#include "formats/native/search_outline.h"

namespace muster::native {

std::vector<Values> splits_of(const Description& description, const SearchOutline& search,
                              Space& space) {
  NameSet names;
  for (const ParamSpec* param : search.split_by) names.insert(param->name);
  const ParamList walked = with_sources(names, description.steps[search.writer], description);
  std::vector<Text> conditions = description.where;
  std::erase_if(conditions, [&](const Text& condition) {
    return std::ranges::any_of(description.references_in(condition), [&](const auto& reference) {
      return std::ranges::count(walked, find_param(description.params, reference.name)) == 0;
    });
  });

  std::vector<Values> splits;
  Bindings point;
  space.for_each(walked, {}, point, [&] {
    if (!all_hold(conditions, point)) return true;
    Values& values = splits.emplace_back();
    for (const ParamSpec* param : search.split_by)
      values.push_back(point.whole(param->name).value_or(python::Value()));
    return true;
  });
  return splits;
}

void pin_all(const ParamList& params, const Values& values, Space& space) {
  for (size_t i = 0; i < values.size(); ++i) space.pin(*params[i], Choices(values[i]));
}

Values values_for(const search::Setting& setting, const ParamList& params) {
  Values values;
  for (size_t i = 0; i < params.size(); ++i)
    values.push_back(params[i]->random.value_of(setting[i]));
  return values;
}

Admission::Admission(const Description& description, const Outline& outline,
                     const std::string& home)
    : search_(outline.searched()), space_(home, reported_elsewhere_) {
  space_.pin(*find_param(description.params, kSampleAxis), Choices(python::Value::integer(0)));
  NameSet names;
  for (const ParamSpec* param : search_.params) {
    if (param->when) names.insert(param->name);
  }
  conditioned_ = with_sources(names, description.steps[search_.writer], description);
  for (const StepIndex step : std::set{search_.steps.front(), search_.writer}) {
    if (!description.where.empty() || !description.steps[step].where.empty())
      checks_.emplace_back(description, outline, step);
  }
}

bool Admission::admits_all() const { return conditioned_.empty() && checks_.empty(); }

bool Admission::admit(const Values& split, search::Setting& setting) {
  pin_all(search_.split_by, split, space_);
  pin_all(search_.params, values_for(setting, search_.params), space_);
  Bindings point;
  for (const ParamSpec* param : conditioned_) {
    const size_t place = std::ranges::find(search_.params, param) - search_.params.begin();
    if (place < setting.size() && param->when && !param->when->evaluate(point).truthy()) {
      setting[place] = NAN;
      space_.pin(*param, Choices(param->random.value_of(NAN)));
    }
    space_.bind_only_value(*param, point);
  }
  return std::ranges::none_of(checks_, [&](const Points& points) {
    return points.for_each(space_, [](const Bindings&) { return false; });
  });
}

}  // namespace muster::native

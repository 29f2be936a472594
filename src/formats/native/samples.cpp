#include "formats/native/samples.h"

#include <algorithm>
#include <unordered_set>

#include "base/strings.h"
#include "formats/native/search_outline.h"
#include "search/trials/sequence.h"

namespace muster::native {
namespace {

// The random parameters of the campaign, or of one step.
struct RandomGroup {
  NameSet names;
  ParamList walked;
};

std::vector<RandomGroup> random_groups_of(const Description& description) {
  std::vector<RandomGroup> groups;
  const auto add = [&](const std::vector<ParamSpec>& params, const StepSpec& step) {
    NameSet names;
    for (const ParamSpec& param : params) {
      if (param.form == ParamSpec::Form::kRandom) names.insert(param.name);
    }
    if (!names.empty()) groups.push_back({names, with_sources(names, step, description)});
  };
  add(description.params, StepSpec());
  for (const StepSpec& step : description.steps) add(step.params, step);
  return groups;
}

// Where a `when` looks at a list, the draw has values for each item of that.
Key key_of_sample(const std::vector<RandomGroup>& groups, Space& space) {
  std::string text;
  Composites unused;
  for (const RandomGroup& group : groups) {
    Bindings point;
    space.for_each(group.walked, {}, point, [&] {
      text += point.pack(group.names, unused).packed();
      return true;
    });
  }
  return Key::of(text);
}

}  // namespace

bool may_repeat(const ParamSpec& param) {
  return param.form == ParamSpec::Form::kRandom &&
         (param.when || param.random.dimension.is_discrete());
}

void skip_repeated_samples(const Description& description, const Bindings& constants, Space& space,
                           Diagnostics& diagnostics) {
  const ParamSpec* axis = find_param(description.params, kSampleAxis);
  if (axis == nullptr || std::ranges::any_of(description.all_params(), [](const ParamSpec* param) {
        return param->form == ParamSpec::Form::kRandom && !may_repeat(*param);
      })) {
    return;
  }
  const int64_t wanted = Choices(*axis, constants, "", diagnostics).size();
  const std::vector<RandomGroup> groups = random_groups_of(description);
  std::unordered_set<Key> seen;
  std::vector<python::Value> kept;
  search::Patience patience;
  for (int64_t sample = 0; std::ssize(kept) < wanted && !patience.is_spent(); ++sample) {
    space.pin(*axis, Choices(python::Value::integer(sample)));
    const bool is_new = seen.insert(key_of_sample(groups, space)).second;
    patience.note(is_new);
    if (is_new) kept.push_back(python::Value::integer(sample));
  }
  if (std::ssize(kept) < wanted) {
    diagnostics
        .warning(axis->span, "the random parameters have only {}",
                 count_of(std::ssize(kept), "different setting"))
        .hint("each runs once; 'repeats' runs a task again");
  }
  space.pin(*axis, Choices(std::move(kept)));
}

}  // namespace muster::native

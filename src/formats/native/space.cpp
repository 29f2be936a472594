#include "formats/native/space.h"

#include <algorithm>
#include <optional>

namespace muster::native {
namespace {

Param::Role role_of(const ParamSpec& param, const NameSet& promoted) {
  if (param.form == ParamSpec::Form::kFixed) return Param::Role::kFixed;
  return param.is_axis() || promoted.contains(param.name) ? Param::Role::kVaried
                                                          : Param::Role::kDerived;
}

// Whether the number of values of a later parameter may depend on `param`.
bool shapes_later(const ParamSpec& param, std::span<const ParamSpec* const> later) {
  NameSet tainted;
  for (const ParamSpec* other : later) {
    const bool depends = std::ranges::any_of(other->uses, [&](const std::string& name) {
      return name == param.name || tainted.contains(name);
    });
    if (!depends) continue;
    if (!other->has_fixed_count()) return true;
    tainted.insert(other->name);
  }
  return false;
}

}  // namespace

ParamList closure_of(NameSet names, const std::vector<ParamSpec>& params) {
  ParamList closure;
  for (auto param = params.rbegin(); param != params.rend(); ++param) {
    if (!names.contains(param->name)) continue;
    names.insert(param->uses.begin(), param->uses.end());
    closure.push_back(&*param);
  }
  std::ranges::reverse(closure);
  return closure;
}

bool Space::for_each(std::span<const ParamSpec* const> params, const NameSet& promoted,
                     Bindings& bindings, const std::function<bool()>& visit) {
  if (params.empty()) return visit();
  const ParamSpec& param = *params.front();
  std::optional<Choices> scratch;
  const Choices& choices = choices_of(param, bindings, scratch);
  const Param::Role role = role_of(param, promoted);
  const size_t mark = bindings.size();
  bool going = true;
  for (int64_t i = 0; going && i < choices.size(); ++i) {
    bindings.bind(param.name, choices[i], role, param.form == ParamSpec::Form::kGlob);
    going = for_each(params.subspan(1), promoted, bindings, visit);
    bindings.truncate(mark);
  }
  return going;
}

void Space::bind_only_value(const ParamSpec& param, Bindings& bindings) {
  std::optional<Choices> scratch;
  bindings.bind(param.name, choices_of(param, bindings, scratch)[0], role_of(param, {}));
}

const Choices& Space::choices_of(const ParamSpec& param, const Bindings& bindings,
                                 std::optional<Choices>& scratch) {
  if (const auto pinned = pinned_.find(&param); pinned != pinned_.end()) return pinned->second;
  if (param.when && !param.when->evaluate(bindings).truthy())
    return scratch.emplace(python::Value::from_plain("null"));
  if (param.form == ParamSpec::Form::kRandom) {
    const int64_t sample =
        bindings.find(kSampleAxis).value_or(python::Value::integer(0)).as_integer();
    return scratch.emplace(draws_.try_emplace(&param, param).first->second[sample]);
  }
  return param.uses.empty() ? constant_choices(param)
                            : scratch.emplace(param, bindings, home_, diagnostics_);
}

int64_t Space::count(std::span<const ParamSpec* const> params, Bindings& bindings, int64_t limit) {
  if (params.empty()) return 1;
  const ParamSpec& param = *params.front();
  const auto later = params.subspan(1);

  int64_t size = 0;
  if (param.uses.empty()) {
    size = constant_choices(param).size();
  } else if (!param.has_fixed_count()) {
    std::optional<Choices> scratch;
    size = choices_of(param, bindings, scratch).size();
  } else {
    size = param.form == ParamSpec::Form::kList ? std::ssize(param.values) : 1;
  }
  if (size > limit) return limit + 1;
  if (!shapes_later(param, later)) return std::min(size * count(later, bindings, limit), limit + 1);

  int64_t total = 0;
  for_each(params.first(1), {}, bindings, [&] {
    total += count(later, bindings, limit);
    return total <= limit;
  });
  return std::min(total, limit + 1);
}

const Choices& Space::constant_choices(const ParamSpec& param) {
  return constant_choices_.try_emplace(&param, param, Bindings(), home_, diagnostics_)
      .first->second;
}

}  // namespace muster::native

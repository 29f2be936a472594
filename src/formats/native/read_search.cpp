#include "formats/native/read_search.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "formats/native/choices.h"
#include "formats/native/kinds.h"
#include "formats/native/nodes.h"
#include "formats/native/param_names.h"
#include "formats/native/rules.h"
#include "search/trials/seeds.h"

namespace muster::native {
namespace {

using Method = search::Rule::Method;

constexpr const char* kSearchExample = "for example: search: {metric: val_loss, goal: min}";

SearchSpec::Start read_start(const yaml::Node& node) {
  if (!node.is_map() || node.entries.empty()) {
    throw Mistake(node.span, "each item of 'start' gives some parameters a value",
                  "for example: start: [{lr: 3e-4, layers: 2}]");
  }
  SearchSpec::Start start{.span = node.span};
  for (const auto& [key, value] : node.entries) {
    const Literal literal = Literal::read(value);
    start.values.push_back(
        {{param_name_of(key.text), key.span}, literal.evaluate(Bindings()), value.span});
  }
  return start;
}

void read_search_setting(const std::string& key, const yaml::Node& node, SearchSpec& spec) {
  if (key == "start") {
    for (const yaml::Node& item : one_or_many(node)) spec.starts.push_back(read_start(item));
    return;
  }
  if (key == "seeds") {
    spec.seeds.emplace();
    for (const yaml::Node& item : one_or_many(node))
      spec.seeds->push_back(read_name(item, "a parameter"));
    return;
  }
  const Text text = Text::read(node, fmt::format("'{}'", key));
  if (!text.is_constant())
    throw Mistake(text.span(), fmt::format("'{}' cannot hold an expression", key), "write it out");
  spec.block.fields[key] = text;
  if (key == "method") {
    const std::string method = known_key(node, {"learn", "random", "grid"}, "method");
    if (method != "learn") spec.method = method == "grid" ? Method::kGrid : Method::kRandom;
  } else if (key == "parallel") {
    spec.parallel = static_cast<int>(read_count(text, text.source(), key, 1, INT32_MAX));
  } else if (key == "target") {
    spec.target = parse_number(text.source());
    if (std::isfinite(spec.target.value_or(NAN))) return;
    throw Mistake(text.span(), "'target' takes a number",
                  "it is the value of the metric that is good enough");
  }
}

bool is_list(const ParamSpec& param) {
  return param.is_axis() && param.form != ParamSpec::Form::kRandom && param.name != kSampleAxis;
}

bool looks_like_seed(const ParamSpec& param) {
  constexpr int64_t kMostLookedAt = 1000;
  std::vector<std::string> values;
  Diagnostics reported_elsewhere;
  if (param.form == ParamSpec::Form::kGlob || param.is_table()) return false;
  attempt(reported_elsewhere, [&] {
    if (!param.uses.empty()) return;
    const Choices choices(param, Bindings(), "", reported_elsewhere);
    for (int64_t i = 0; i < std::min(choices.size(), kMostLookedAt); ++i)
      values.push_back(text_of(choices[i]));
  });
  return search::is_seed(param.name, values);
}

void find_seeds(Description& description, Diagnostics& diagnostics) {
  const auto* named =
      description.search && description.search->seeds ? &*description.search->seeds : nullptr;
  std::vector<std::string> lists;
  for (const ParamSpec* param : description.all_params()) {
    if (!is_list(*param)) continue;
    lists.push_back(param->name);
    if (param->name == "repeat" || (named == nullptr && looks_like_seed(*param)))
      description.seeds.insert(param->name);
  }
  for (const Name& name : named != nullptr ? *named : std::vector<Name>()) {
    description.seeds.insert(param_name_of(name.text));
    if (std::ranges::count(lists, param_name_of(name.text)) > 0) continue;
    diagnostics.error(name.span, "no parameter '{}' has a list of values", name.text)
        .hint(lists.empty() ? "add it under 'params'" : suggest(name.text, lists));
  }
}

void keep_order_for_grid(std::vector<ParamSpec>& params, Diagnostics& diagnostics) {
  for (ParamSpec& param : params) {
    if (param.form != ParamSpec::Form::kRandom) continue;
    Distribution& random = param.random;
    if (!random.choices.empty()) random.dimension = categories(random.choices.size());
    if (random.dimension.count()) continue;
    diagnostics.error(param.span, "'{}' has too many values for a grid", param.name)
        .hint("give it a 'step', or make it a 'choice'");
  }
}

}  // namespace

SearchSpec read_search(const yaml::Node& node) {
  if (!node.is_map()) throw Mistake(node.span, "'search' must be a map", kSearchExample);
  SearchSpec spec{.block = {.span = node.span}};
  for (const auto& [key, value] : node.entries) {
    read_search_setting(
        known_key(key, {"metric", "goal", "target", "start", "seeds", "parallel", "method"},
                  "setting of 'search'"),
        value, spec);
  }
  if (spec.method != Method::kLearn && !spec.target && spec.block.find("metric") == nullptr)
    return spec;
  for (const char* key : {"metric", "goal"}) {
    if (spec.block.find(key) == nullptr)
      throw Mistake(node.span, fmt::format("'search' has no '{}'", key), kSearchExample);
  }
  goal_of(spec.block);
  return spec;
}

void settle_search(Description& description, Diagnostics& diagnostics) {
  find_seeds(description, diagnostics);
  if (!description.search || description.search->method != Method::kGrid) return;
  keep_order_for_grid(description.params, diagnostics);
  for (StepSpec& step : description.steps) keep_order_for_grid(step.params, diagnostics);
}

}  // namespace muster::native

#include "formats/wandb/translation.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "formats/native/check_names.h"
#include "model/campaign.h"

namespace muster::wandb {
namespace {

using python::Value;
using yaml::Node;

constexpr size_t kLongestPart = 60;

std::string as_identifier(std::string_view part, bool is_first) {
  std::string name(part.substr(0, kLongestPart));
  std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
  if (!is_identifier(name)) name.insert(0, "_");
  const bool is_taken = python::Expression::is_keyword(name) ||
                        (is_first && (native::is_reserved_name(name) || name == kStep));
  return is_taken ? name + "_" : name;
}

// Lists, maps and what is no finite number travel as the text that Python prints.
std::string spelling_of(const Value& value) {
  if (value.is_none()) return "null";
  return value.type() == Value::Type::kBool ? to_lower(value.repr()) : value.text();
}

// A campaign tells values apart by their text, so "1" beside 1 gets quotes.
std::vector<std::string> texts_of(const std::vector<Value>& values) {
  std::set<std::string> of_others;
  for (const Value& value : values) {
    if (!value.is_string()) of_others.insert(spelling_of(value));
  }
  std::vector<std::string> texts;
  for (const Value& value : values) {
    const bool is_taken = value.is_string() && of_others.contains(value.as_string());
    texts.push_back(is_taken ? value.repr() : spelling_of(value));
  }
  return texts;
}

Node node_of(const Parameter& parameter, size_t place) {
  const Value& value = parameter.values[place];
  const std::string& text = parameter.texts[place];
  const bool is_plain = Value::from_plain(text).type() == value.type() && !value.is_string();
  return yaml::scalar(replace_all(text, "{{", "{{ '{{' }}"), parameter.span, !is_plain);
}

Node numbers_node(const std::vector<double>& numbers, const SourceSpan& span) {
  Node list{.kind = Node::Kind::kList, .span = span};
  for (const double number : numbers)
    list.items.push_back(yaml::scalar(fmt::format("{}", number), span, false));
  return list;
}

void add(Node& map, const std::string& key, Node value) {
  map.entries.push_back({yaml::scalar(key, value.span), std::move(value)});
}

void add_text(Node& map, const std::string& key, std::string text) {
  add(map, key, yaml::scalar(std::move(text), map.span, false));
}

Node form_of(const Parameter& parameter, bool may_be_constant) {
  const SourceSpan& span = parameter.span;
  if (parameter.values.size() == 1 && may_be_constant) return node_of(parameter, 0);
  Node form = yaml::map_of({}, span);
  if (parameter.values.empty()) {
    add(form, parameter.form, numbers_node({parameter.low, parameter.high}, span));
    if (parameter.step > 0) add_text(form, "step", fmt::format("{}", parameter.step));
    if (parameter.round > 0) add_text(form, "round", fmt::format("{}", parameter.round));
    return form;
  }
  Node choices{.kind = Node::Kind::kList, .span = span};
  for (size_t i = 0; i < parameter.values.size(); ++i)
    choices.items.push_back(node_of(parameter, i));
  add(form, "choice", std::move(choices));
  if (!parameter.weights.empty()) add(form, "weights", numbers_node(parameter.weights, span));
  return form;
}

Node params_of(const Sweep& sweep) {
  const bool has_choice = std::ranges::any_of(
      sweep.parameters, [](const Parameter& parameter) { return parameter.values.size() != 1; });
  Node params = yaml::map_of({}, sweep.span);
  for (const Parameter& parameter : sweep.parameters)
    add(params, parameter.name, form_of(parameter, has_choice || !params.entries.empty()));
  return params;
}

Node objective_of(const Metric& metric) {
  Node map = yaml::map_of({}, metric.span);
  add_text(map, "metric", fmt::format("{}.{}", kStep, metric.name));
  add_text(map, "goal", std::string(name_of(metric.goal)));
  return map;
}

Node search_of(const Sweep& sweep) {
  Node search = sweep.metric ? objective_of(*sweep.metric) : yaml::map_of({}, sweep.span);
  if (sweep.method != Method::kBayes)
    add_text(search, "method", sweep.method == Method::kGrid ? "grid" : "random");
  if (sweep.metric && sweep.metric->target)
    add_text(search, "target", fmt::format("{}", *sweep.metric->target));
  return search;
}

int64_t samples_of(const Sweep& sweep) {
  if (sweep.method != Method::kGrid) {
    if (sweep.run_cap) return *sweep.run_cap;
    throw Mistake(sweep.span, "this sweep has no end",
                  "add a line such as 'run_cap: 50', or run it with --samples 50");
  }
  int64_t points = 1;
  for (const Parameter& parameter : sweep.parameters)
    points = std::min(points * parameter.count, kMaxTasks + 1);
  return std::min(points, sweep.run_cap.value_or(points));
}

}  // namespace

void spell_parameters(std::vector<Parameter>& parameters) {
  constexpr size_t kLongestName = 180;
  std::vector<Parameter*> waiting;
  for (Parameter& parameter : parameters) {
    const std::string path = join(parameter.path, ".");
    std::vector<std::string> parts;
    for (const std::string_view part : split(path, '.'))
      parts.push_back(as_identifier(part, parts.empty()));
    parameter.name = join(parts, ".");
    parameter.texts = texts_of(parameter.values);
    waiting.insert(parameter.name == path ? waiting.begin() : waiting.end(), &parameter);
  }
  std::vector<std::string> taken;
  for (Parameter* parameter : waiting) {
    std::string& name = parameter->name;
    const auto clashes = [&](const std::string& other) {
      return native::is_within(name, other) || native::is_within(other, name);
    };
    if (name.size() > kLongestName) name = replace_all(name.substr(0, kLongestName), ".", "_");
    while (std::ranges::any_of(taken, clashes)) name = replace_all(name, ".", "_") + "_";
    taken.push_back(name);
  }
}

yaml::Node campaign_of(const Sweep& sweep, native::OneLiner line, Diagnostics& diagnostics) {
  // The stand-in uses every parameter, as the real command does.
  line.command = {"sweep"};
  for (const Parameter& parameter : sweep.parameters)
    line.command.push_back(fmt::format("{{{{{}}}}}", parameter.name));
  Node campaign = native::campaign_from(line, diagnostics);
  std::erase_if(campaign.entries, [](const yaml::Entry& entry) {
    return entry.key.text == "params" ||
           (entry.key.text == "metrics" && entry.value.entries.empty());
  });
  campaign.span = sweep.span;
  for (yaml::Entry& entry : campaign.entries) {
    if (entry.key.text == "run")
      entry.key.span = entry.value.span = sweep.program.empty() ? sweep.span : sweep.program_span;
  }

  add(campaign, "params", params_of(sweep));
  add(campaign, "search", search_of(sweep));
  if (campaign.find("samples") == nullptr)
    add_text(campaign, "samples", std::to_string(samples_of(sweep)));
  if (sweep.hyperband && sweep.metric) {
    Node stop = objective_of(*sweep.metric);
    add_text(stop, "halving", "true");
    add(campaign, "stop", std::move(stop));
  }
  return campaign;
}

Value value_of(const Parameter& parameter, const Params& task) {
  const Param param = task.find(parameter.name).value_or(Param());
  if (param.form == Param::Form::kPlain) {
    const Value spelled = Value::from_plain(param.text);
    if (spelled.type() == Value::Type::kBool) return Value::boolean(spelled.truthy());
    return spelled.is_none() ? Value() : spelled;
  }
  const auto listed = std::ranges::find(parameter.texts, param.text);
  if (listed != parameter.texts.end()) return parameter.values[listed - parameter.texts.begin()];
  // A list or a map that the file had when the task was made.
  try {
    if (param.text.starts_with('[') || param.text.starts_with('{'))
      return python::Expression::parse(param.text).evaluate(native::Bindings());
  } catch (const TextError&) {
    return Value::string(std::string(param.text));
  }
  return Value::string(std::string(param.text));
}

}  // namespace muster::wandb

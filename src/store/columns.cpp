#include "store/columns.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "model/campaign.h"
#include "text/json.h"

namespace muster::columns {
namespace {

Json parsed(std::string_view json) {
  return json.size() <= 2 ? Json() : parse_json(json).value_or(Json());
}

std::string text_at(const Json& object, std::string_view key) {
  const Json* value = object.find(key);
  return value != nullptr ? value->text : "";
}

template <typename Integer>
Integer integer_at(const Json& object, std::string_view key) {
  const Json* value = object.find(key);
  return static_cast<Integer>(value != nullptr ? value->integer() : 0);
}

// Format 1 has "goal", which does not tell a stated goal from a guess. Its last resort was "min".
std::optional<Goal> decode_goal(const Json& metric) {
  const std::string old = text_at(metric, "goal");
  const std::string text = old.empty() ? text_at(metric, "known_goal") : old;
  if (text.empty()) return std::nullopt;
  const Goal goal = text == "max" ? Goal::kMax : Goal::kMin;
  const auto known = known_goal(text_at(metric, "name"), text_at(metric, "unit"));
  return old.empty() || goal == known.value_or(Goal::kMax) ? std::optional(goal) : std::nullopt;
}

}  // namespace

std::string encode(const Params& params) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const Param& param : params.all()) json.key(param.name).string(param.text);
  json.end_object();
  return out;
}

std::string encode(const std::vector<std::string>& texts) {
  std::string out;
  JsonWriter json(out);
  json.strings(texts);
  return out;
}

std::vector<std::string> decode_texts(std::string_view json) {
  std::vector<std::string> texts;
  for (Json& item : parsed(json).items) texts.push_back(std::move(item.text));
  return texts;
}

std::string encode(const Variables& variables) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const auto& [name, value] : variables) json.key(name).string(value);
  json.end_object();
  return out;
}

Variables decode_variables(std::string_view json) {
  const Json object = parsed(json);
  Variables variables;
  for (size_t i = 0; i < object.keys.size(); ++i) {
    variables.emplace_back(object.keys[i], object.items[i].text);
  }
  return variables;
}

std::string encode(const Allocation& allocation) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for_each_number(allocation,
                  [&](std::string_view name, int64_t number) { json.key(name).integer(number); });
  if (!allocation.cards.empty()) json.key("cards").raw(encode(allocation.cards));
  json.end_object();
  return out;
}

Allocation decode_allocation(std::string_view json) {
  const Json object = parsed(json);
  Allocation allocation =
      allocation_from([&](std::string_view name) { return integer_at<int64_t>(object, name); });
  if (const Json* cards = object.find("cards")) {
    for (const Json& card : cards->items) allocation.cards.push_back(card.text);
  }
  return allocation;
}

std::string encode(const std::vector<MetricSpec>& metrics) {
  std::string out;
  JsonWriter json(out);
  json.begin_array();
  for (const MetricSpec& metric : metrics) {
    json.begin_object().key("name").string(metric.name);
    json.key("pattern").string(metric.pattern).key("json").string(metric.json);
    json.key("file").string(metric.file).key("unit").string(metric.unit);
    json.key("reduce").string(name_of(metric.reduce));
    if (!metric.formula.empty()) json.key("formula").string(metric.formula);
    if (!metric.logged.empty()) json.key("logged").string(metric.logged);
    if (metric.has_own_file) json.key("has_own_file").boolean(true);
    if (!metric.at.empty())
      json.key("at").string(metric.at).key("at_max").boolean(metric.at_goal == Goal::kMax);
    if (metric.may_be_text) json.key("may_be_text").boolean(true);
    json.key("known_goal").string(metric.goal ? name_of(*metric.goal) : "");
    json.key("spans_attempts").boolean(metric.spans_attempts).end_object();
  }
  json.end_array();
  return out;
}

std::vector<MetricSpec> decode_metric_specs(std::string_view json) {
  std::vector<MetricSpec> metrics;
  for (const Json& item : parsed(json).items) {
    metrics.push_back({.name = text_at(item, "name"),
                       .pattern = text_at(item, "pattern"),
                       .json = text_at(item, "json"),
                       .file = text_at(item, "file"),
                       .unit = text_at(item, "unit"),
                       .reduce = parse_reduce(text_at(item, "reduce")).value_or(Reduce::kLast),
                       .goal = decode_goal(item),
                       .spans_attempts = integer_at<bool>(item, "spans_attempts"),
                       .formula = text_at(item, "formula"),
                       .may_be_text = integer_at<bool>(item, "may_be_text"),
                       .logged = text_at(item, "logged"),
                       .has_own_file = integer_at<bool>(item, "has_own_file"),
                       .at = text_at(item, "at"),
                       .at_goal = integer_at<bool>(item, "at_max") ? Goal::kMax : Goal::kMin});
  }
  return metrics;
}

std::pair<uint64_t, uint64_t> digests_of_metric_specs(std::string_view json) {
  std::vector<MetricSpec> specs = decode_metric_specs(json);
  const Json items = parsed(json);
  for (size_t i = 0; i < specs.size(); ++i)
    specs[i].goal = text_at(items.items[i], "goal") == "max" ? Goal::kMax : Goal::kMin;
  return {digest_of(specs, true), digest_of(specs)};
}

// JSON has no numbers for "nan", "inf" and "-inf", so these are strings.
std::string encode(const std::vector<MetricValue>& values) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const MetricValue& metric : values) {
    const double value = metric.value;
    json.key(metric.name);
    if (std::isfinite(value)) {
      json.number(value);
    } else {
      json.string(std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    }
  }
  json.end_object();
  return out;
}

std::vector<MetricValue> decode_metric_values(std::string_view json) {
  const Json object = parsed(json);
  std::vector<MetricValue> values;
  for (size_t i = 0; i < object.keys.size(); ++i) {
    const Json& item = object.items[i];
    values.push_back({object.keys[i], parse_number(item.text).value_or(item.number)});
  }
  return values;
}

std::string_view encode(CheckpointRecord::Fate fate) {
  using enum CheckpointRecord::Fate;
  if (fate == kOpen) return "open";
  return fate == kTaken ? "taken" : fate == kTorn ? "torn" : "void";
}

CheckpointRecord::Fate decode_fate(std::string_view text) {
  using enum CheckpointRecord::Fate;
  if (text == "open") return kOpen;
  return text == "taken" ? kTaken : text == "torn" ? kTorn : kVoid;
}

std::string encode(const Usage& usage) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (size_t figure = 0; figure < Usage::kNames.size(); ++figure) {
    if (usage.has(figure)) json.key(Usage::kNames[figure]).number(usage[figure]);
  }
  json.end_object();
  return out;
}

// Parsed by hand: every task has a usage, and it holds only names and numbers.
Usage decode_usage(std::string_view json) {
  Usage usage;
  if (json.size() < 2) return usage;
  for (const std::string_view entry : split(json.substr(1, json.size() - 2), ',')) {
    const size_t colon = entry.find("\":");
    if (colon == std::string_view::npos) continue;
    const auto* name = std::ranges::find(Usage::kNames, entry.substr(1, colon - 1));
    if (name == Usage::kNames.end()) continue;
    usage.set(name - Usage::kNames.begin(), parse_number(entry.substr(colon + 2)).value_or(NAN));
  }
  return usage;
}

}  // namespace muster::columns

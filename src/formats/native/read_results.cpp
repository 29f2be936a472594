#include "formats/native/read_results.h"

#include <algorithm>
#include <map>

#include "base/digest.h"
#include "base/strings.h"
#include "formats/native/formulas.h"
#include "formats/native/kinds.h"
#include "formats/native/nodes.h"

namespace muster::native {
namespace {

class ResultsReader {
 public:
  ResultsReader(const Description& description, Diagnostics& diagnostics)
      : diagnostics_(diagnostics) {
    known_.insert(known_.end(), Usage::kNames.begin(), Usage::kNames.end());
    for (const ParamSpec& param : description.params) known_.push_back(param.name);
    for (const StepSpec& step : description.steps) {
      for (const ParamSpec& param : step.params) known_.push_back(param.name);
      for (const MetricTexts& metric : step.metrics) known_.push_back(metric.name.text);
      may_be_logged_ |= step.takes_all_logged();
      if (step.follow) known_.emplace_back("file");
    }
  }

  std::vector<std::string> read(const yaml::Node& node) && {
    const auto& entries = entries_of(node, "'results'", "group_by: lr");
    if (const yaml::Node* derive = find_setting(node, "derive")) {
      for (const yaml::Entry& entry : derive->entries) known_.push_back(entry.key.text);
    }
    for (const yaml::Entry& entry : entries) attempt(diagnostics_, [&] { read_setting(entry); });
    return std::move(options_);
  }

 private:
  void add(std::string_view option, std::string_view value) {
    options_.push_back(fmt::format("{}={}", replace_all(std::string(option), "_", "-"), value));
  }

  // A field of a map, or a statistic of a group, counts as what it belongs to.
  void check(std::string_view name, const SourceSpan& span) const {
    const bool is_statistic = name.ends_with("_mean") || name.ends_with("_std") ||
                              name.ends_with("_ci95") || name.ends_with("_n");
    if (std::ranges::any_of(known_, [&](const std::string& known) {
          return is_within(name, known) || is_within(known, name) ||
                 (is_statistic && known == name.substr(0, name.rfind('_')));
        })) {
      return;
    }
    if (may_be_logged_ && !is_misspelling(name, known_)) return;
    throw Mistake(span, fmt::format("there is no parameter or metric '{}'", name),
                  suggest(name, known_));
  }

  std::string column(const yaml::Node& node, bool may_descend = false) const {
    const Name name = read_name(node, "a column");
    check(name.text.substr(may_descend && name.text.starts_with('-') ? 1 : 0), name.span);
    return name.text;
  }

  std::string formula(const yaml::Node& node) const {
    if (std::ranges::count(known_, node.text) > 0) return node.text;
    const Text text = read_formula(node);
    const auto expression = python::Expression::parse(text.source());
    for (const python::Reference& reference : expression.references()) {
      check(reference.path, text.span_of(reference.offset, reference.path_length));
    }
    return text.source();
  }

  void read_setting(const yaml::Entry& entry) {
    const std::string key = known_key(entry.key,
                                      {"columns", "sort", "group_by", "pivot", "bold", "decimals",
                                       "seeds", "derive", "units", "goals", "plots", "scaling"},
                                      "setting of 'results'");
    if (key == "scaling") return read_scaling(entry.value);
    if (key == "pivot") return add(key, column(entry.value));
    if (key == "decimals") return read_decimals(entry.value);
    if (key == "bold")
      return add(key,
                 known_key(entry.value, {"column", "row", "table", "none"}, "choice of 'bold'"));
    if (key == "derive" || key == "units" || key == "goals") return read_pairs(key, entry.value);
    if (entry.value.is_list() && entry.value.items.empty()) add(key == "plots" ? "plot" : key, "");
    for (const yaml::Node& item : one_or_many(entry.value)) {
      key == "plots" ? read_plot(item) : add(key, column(item, key == "sort"));
    }
  }

  void read_decimals(const yaml::Node& node) {
    const auto count = parse_integer(node.text);
    if (!count || *count < 0 || *count > 17)
      throw Mistake(node.span, "'decimals' is a whole number from 0 to 17", "as in decimals: 2");
    add("decimals", node.text);
  }

  void read_pairs(const std::string& key, const yaml::Node& node) {
    const char* example = key == "derive"  ? "speed: n / seconds"
                          : key == "units" ? "t: s"
                                           : "t: min";
    for (const auto& [name, value] : entries_of(node, fmt::format("'{}'", key), example)) {
      if (key == "derive") require_identifier(name.text, name.span, "a column");
      const std::string start = column(name) + "=";
      if (key == "derive") add("derive", start + formula(value));
      if (key == "units") add("unit", start + read_name(value, "a unit").text);
      if (key == "goals") add("goal", start + known_key(value, {"min", "max"}, "goal"));
    }
  }

  void read_plot(const yaml::Node& node) {
    if (node.is_scalar()) return add("plot", column(node));
    std::vector<std::string> fields;
    for (const auto& [name, value] : entries_of(node, "a plot", "y: loss")) {
      const std::string key =
          known_key(name, {"y", "curve", "x", "by", "log"}, "setting of a plot");
      fields.push_back(key + "=" +
                       (key == "log" ? known_key(value, {"x", "y", "xy", "none"}, "choice of axes")
                                     : column(value)));
    }
    if ((find_setting(node, "y") == nullptr) == (find_setting(node, "curve") == nullptr)) {
      throw Mistake(node.span, "a plot needs either 'y' or 'curve'",
                    "{y: loss, x: lr} plots final values, and {curve: loss} all that were printed");
    }
    add("plot", join(fields, ","));
  }

  void read_scaling(const yaml::Node& node) {
    if (!node.is_map()) {
      for (const yaml::Node& item : one_or_many(node)) add("scaling", formula(item));
      return;
    }
    for (const auto& [name, value] : node.entries) {
      const std::string key = known_key(
          name, {"over", "time", "stack", "phases", "model_time", "weak"}, "setting of 'scaling'");
      if (key == "weak") {
        const auto on = parse_switch(value.text);
        if (!on) throw Mistake(value.span, "'weak' is a switch", "write true or false");
        add(key, *on ? "true" : "false");
        continue;
      }
      for (const yaml::Node& item : one_or_many(value)) {
        add(key == "over" ? "scaling" : key, formula(item));
      }
    }
  }

  Diagnostics& diagnostics_;
  std::vector<std::string> known_ = {"id",  "step", "state",  "stale",  "seconds",
                                     "dir", "n",    "failed", "missing"};
  bool may_be_logged_ = false;  // Some step has metrics that only its tasks can tell.
  std::vector<std::string> options_;
};

using WordDigests = std::map<std::string, std::vector<std::string>>;  // By the name of a column.

void add_word(const std::string& name, const std::string& word, WordDigests& words) {
  words[name].push_back(fmt::format("{:x}", digest(word)));
}

void add_words(const std::string& name, const Literal& value, WordDigests& words) {
  for (size_t i = 0; i < value.keys.size(); ++i)
    add_words(name + "." + value.keys[i], value.items[i], words);
  const Text& text = value.text;
  if (text.is_constant() && (text.is_quoted() || !parse_number(text.source())))
    add_word(name, text.source(), words);
}

}  // namespace

std::vector<std::string> listed_orders(const Description& description) {
  constexpr size_t kLongestOrderedList = 100;  // Nobody arranges a longer one by hand.
  WordDigests words;
  for (const ParamSpec* param : description.all_params()) {
    if (std::max(param->values.size(), param->random.choices.size()) > kLongestOrderedList)
      continue;
    if (param->form == ParamSpec::Form::kList) {
      for (const Literal& value : param->values) add_words(param->name, value, words);
    }
    for (const python::Value& choice : param->random.choices) {
      if (choice.is_string()) add_word(param->name, choice.text(), words);
    }
  }
  std::vector<std::string> orders;
  for (const auto& [name, digests] : words) {
    if (digests.size() > 1) orders.push_back(fmt::format("order={}={}", name, join(digests, " ")));
  }
  return orders;
}

std::vector<std::string> read_results(const yaml::Node& node, const Description& description,
                                      Diagnostics& diagnostics) {
  return ResultsReader(description, diagnostics).read(node);
}

}  // namespace muster::native

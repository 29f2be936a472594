#include "formats/wandb/sweep.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "formats/native/nodes.h"
#include "formats/wandb/parameters.h"
#include "formats/wandb/values.h"
#include "text/regex.h"

namespace muster::wandb {
namespace {

using native::find_setting;

constexpr size_t kMostParameters = 1000;

int64_t whole_number_in(const yaml::Node& node, std::string_view key) {
  const double number = number_in(node, key);
  if (number >= 1 && number < 1e15 && number == std::floor(number))
    return static_cast<int64_t>(number);
  throw Mistake(node.span, fmt::format("'{}' must be a whole number, 1 or more", key),
                fmt::format("for example: {}: 3", key));
}

// Most of them only say how W&B's own pages and servers are to treat the sweep.
void warn_of_unknown_keys(const yaml::Node& map, const std::vector<std::string>& known,
                          Diagnostics& diagnostics) {
  for (const yaml::Entry& entry : map.entries) {
    if (std::ranges::count(known, to_lower(entry.key.text)) > 0) continue;
    diagnostics.warning(entry.key.span, "'{}' has no effect", entry.key.text)
        .hint(suggest(entry.key.text, known));
  }
}

void read_method(const yaml::Node& root, Sweep& sweep) {
  const yaml::Node* node = find_setting(root, "method");
  if (node == nullptr)
    throw Mistake(sweep.span, "the sweep has no 'method'",
                  "add 'method: grid', or random or bayes");
  sweep.span = node->span;
  const std::string name = native::known_key(*node, {"grid", "random", "bayes"}, "method");
  sweep.method = name == "grid"     ? Method::kGrid
                 : name == "random" ? Method::kRandom
                                    : Method::kBayes;
}

// W&B takes any other word for "minimize".
Goal read_goal(const yaml::Node& node, Diagnostics& diagnostics) {
  const std::string word = to_lower(node.text);
  if (word.starts_with("max")) return Goal::kMax;
  if (!word.starts_with("min")) {
    diagnostics.warning(node.span, "'{}' is no goal, so the metric is minimized", node.text)
        .hint("write minimize or maximize");
  }
  return Goal::kMin;
}

Metric read_metric(const yaml::Node& node, Diagnostics& diagnostics) {
  const yaml::Node* name = find_setting(node, "name");
  if (name == nullptr || name->text.empty())
    throw Mistake(node.span, "'metric' has no 'name'", "write 'name: val_loss' under it");
  warn_of_unknown_keys(node, {"name", "goal", "target", "impute", "impute_while_running"},
                       diagnostics);
  Metric metric{.name = name->text, .span = name->span};
  if (const yaml::Node* goal = find_setting(node, "goal"))
    metric.goal = read_goal(*goal, diagnostics);
  if (const yaml::Node* target = find_setting(node, "target"))
    metric.target = number_in(*target, "target");
  return metric;
}

// After how many values runs are compared.
std::vector<int64_t> bands_of(const yaml::Node& node, double eta) {
  constexpr int64_t kMostBands = 100;
  std::vector<int64_t> bands;
  const yaml::Node* count = find_setting(node, "s");
  const yaml::Node* last = find_setting(node, "max_iter");
  const yaml::Node* first = find_setting(node, "min_iter");
  if (last != nullptr && count != nullptr) {
    auto band = static_cast<double>(whole_number_in(*last, "max_iter"));
    for (int64_t left = std::min(whole_number_in(*count, "s"), kMostBands);
         left > 0 && (band /= eta) >= 1; --left)
      bands.insert(bands.begin(), static_cast<int64_t>(band));
  } else if (last == nullptr && first != nullptr) {
    auto band = static_cast<double>(whole_number_in(*first, "min_iter"));
    for (; std::ssize(bands) < kMostBands && band < 1e15; band *= eta)
      bands.push_back(static_cast<int64_t>(band));
  }
  if (bands.empty()) {
    throw Mistake(node.span, "'early_terminate' does not say when runs are compared",
                  "give it either 'min_iter', or 's' and a 'max_iter' of at least 'eta'");
  }
  bands.erase(std::unique(bands.begin(), bands.end()), bands.end());
  return bands;
}

Halving read_hyperband(const yaml::Node& node, Diagnostics& diagnostics) {
  const yaml::Node* type = find_setting(node, "type");
  if (type == nullptr)
    throw Mistake(node.span, "'early_terminate' has no 'type'", "add 'type: hyperband'");
  native::known_key(*type, {"hyperband"}, "type of early termination");
  warn_of_unknown_keys(node, {"type", "min_iter", "max_iter", "s", "eta", "strict"}, diagnostics);
  Halving halving{.spares_one_more = true};
  if (const yaml::Node* eta = find_setting(node, "eta")) {
    halving.factor = number_in(*eta, "eta");
    if (halving.factor <= 1) throw Mistake(eta->span, "'eta' must be above 1", "3 is usual");
  }
  if (const yaml::Node* strict = find_setting(node, "strict"))
    halving.goes_by_best = !value_in(*strict).truthy();
  halving.rungs = bands_of(node, halving.factor);
  return halving;
}

void read_objective(const yaml::Node& root, Sweep& sweep, Diagnostics& diagnostics) {
  const yaml::Node* metric = find_setting(root, "metric");
  const yaml::Node* early = find_setting(root, "early_terminate");
  if (metric != nullptr) sweep.metric = read_metric(*metric, diagnostics);
  if (early != nullptr) sweep.hyperband = read_hyperband(*early, diagnostics);
  if (metric != nullptr || (early == nullptr && sweep.method != Method::kBayes)) return;
  if (const yaml::Node* several = find_setting(root, "metrics")) {
    throw Mistake(several->span, "Muster searches by one metric",
                  "name the one that matters most under 'metric'; the others are still recorded");
  }
  throw Mistake(early != nullptr ? early->span : sweep.span, "this takes a 'metric'",
                "add one, as in metric: {name: val_loss, goal: minimize}");
}

void read_command(const yaml::Node& root, Sweep& sweep) {
  sweep.command = {"${env}", "${interpreter}", "${program}", "${args}"};
  const yaml::Node* command = find_setting(root, "command");
  if (command != nullptr && !command->is_blank()) {
    if (!command->is_list())
      throw Mistake(command->span, "'command' takes a list",
                    "put each word after a dash of its own");
    if (!command->items.empty()) sweep.command.clear();
    for (const yaml::Node& item : command->items) {
      // 1e-5 is no number to W&B's client, and so stays as it was typed.
      const python::Value value = value_in(item);
      const bool is_typed = value.is_number() && item.text.find('.') == kNowhere &&
                            value.type() == python::Value::Type::kFloat;
      sweep.command.push_back(is_typed ? item.text : value.text());
    }
  }
  const yaml::Node* program = find_setting(root, "program");
  if (program != nullptr && !program->text.empty()) {
    sweep.program = value_in(*program).text();
    sweep.program_span = program->span;
  } else if (std::ranges::count(sweep.command, "${program}") > 0) {
    throw Mistake(
        {root.span.file, root.span.offset, 0}, "the sweep has no 'program' to run",
        "add a line such as 'program: train.py'; if that script calls wandb.agent(), have "
        "it call its training function instead");
  }
}

}  // namespace

bool is_sweep(const std::string& path, std::string_view text) {
  static const Regex own_key(R"((?i)(?:^|[{,"])\s*["']?(?:method|parameters)["']?\s*:)",
                             {.multiline = true});
  static const Regex campaign_key(R"((?i)^(?:steps|run|params)\s*:)", {.multiline = true});
  if (campaign_key.search(text) || !own_key.search(text)) return false;
  Diagnostics ignored;
  const auto root = yaml::parse(std::make_shared<SourceFile>(SourceFile{path, std::string(text)}),
                                ignored, yaml::Rules::kLenient);
  const auto has = [&](const char* key) { return find_setting(*root, key) != nullptr; };
  return !root || ((has("method") || has("parameters")) && !has("run") && !has("steps"));
}

Sweep read_sweep(const yaml::Node& root, Diagnostics& diagnostics) {
  Sweep sweep{.span = {root.span.file, root.span.offset, 0}};
  warn_of_unknown_keys(
      root,
      {"method", "parameters", "program", "command", "metric", "metrics", "early_terminate",
       "run_cap", "name", "description", "project", "entity", "controller", "apiversion", "kind"},
      diagnostics);
  if (!attempt(diagnostics, [&] { read_method(root, sweep); })) sweep.method = Method::kRandom;
  attempt(diagnostics, [&] { read_objective(root, sweep, diagnostics); });
  attempt(diagnostics, [&] { read_command(root, sweep); });
  if (const yaml::Node* cap = find_setting(root, "run_cap"))
    attempt(diagnostics, [&] { sweep.run_cap = whole_number_in(*cap, "run_cap"); });
  if (const yaml::Node* parameters = find_setting(root, "parameters")) {
    sweep.parameters = read_parameters(*parameters, sweep.method, diagnostics);
  } else {
    diagnostics.error(sweep.span, "the sweep has no 'parameters'")
        .hint("add them, as in parameters: {lr: {values: [0.1, 0.01]}}");
  }
  if (sweep.parameters.size() > kMostParameters) {
    diagnostics
        .error(sweep.span, "the sweep has more than {} parameters", with_commas(kMostParameters))
        .hint("keep those that never change in a file that the program reads");
  }
  return sweep;
}

}  // namespace muster::wandb

#include "formats/wandb/agent.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/wandb/translation.h"
#include "formats/wandb/values.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::wandb {
namespace {

using python::Value;
using Words = std::vector<std::string>;

constexpr std::string_view kVariableMacro = "${envvar:";
constexpr const char* kConfigFile = ".given.yaml";
constexpr const char* kJsonFile = ".given.json";

// `parameters` are sorted, and agree on the first `depth` names of their paths.
Value config_of(std::span<const Parameter> parameters, size_t depth, const Params& task) {
  std::vector<std::pair<Value, Value>> entries;
  while (!parameters.empty()) {
    const Parameter& first = parameters.front();
    const size_t count = std::ranges::find_if(parameters,
                                              [&](const Parameter& other) {
                                                return other.path[depth] != first.path[depth];
                                              }) -
                         parameters.begin();
    entries.emplace_back(Value::string(first.path[depth]),
                         first.path.size() == depth + 1
                             ? value_of(first, task)
                             : config_of(parameters.first(count), depth + 1, task));
    parameters = parameters.subspan(count);
  }
  return Value::dict(std::move(entries));
}

std::string config_file_of(const Value& config) {
  std::string text = "wandb_version: 1\n";
  for (size_t i = 0; i < config.items().size(); ++i)
    text +=
        fmt::format("{}: {{value: {}}}\n", as_yaml(config.items()[i]), as_yaml(config.values()[i]));
  return text;
}

// A variable that is not set gives its own name.
std::string with_variables(std::string word) {
  for (size_t at = 0; (at = word.find(kVariableMacro, at)) != kNowhere;) {
    const size_t start = at + kVariableMacro.size();
    const size_t end = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", start);
    if (end == kNowhere || word[end] != '}') {
      at = start;
      continue;
    }
    const std::string name = word.substr(start, end - start);
    const std::string value = os::variable(name.c_str()).value_or(name);
    word.replace(at, end + 1 - at, value);
    at += value.size();
  }
  return word;
}

Words arguments_for(std::string_view macro, const Value& config) {
  Words words;
  for (size_t i = 0; i < config.items().size(); ++i) {
    const std::string& name = config.items()[i].as_string();
    const Value& value = config.values()[i];
    const std::string pair = name + "=" + value.text();
    const bool is_switch = macro == "args_no_boolean_flags" && value.type() == Value::Type::kBool;
    if (is_switch && value.truthy()) words.push_back("--" + name);
    if (is_switch) continue;
    if (macro == "args" || macro == "args_no_boolean_flags") words.push_back("--" + pair);
    if (macro == "args_no_hyphens") words.push_back(pair);
    if (macro == "args_append_hydra") words.push_back("+" + pair);
    if (macro == "args_override_hydra") words.push_back("++" + pair);
    if (macro == "args_no_equals") words.insert(words.end(), {"--" + name, value.text()});
  }
  return words;
}

// A macro that W&B does not know gives nothing.
Words expand_macro(std::string_view macro, const Sweep& sweep, const Value& config,
                   const std::string& dir) {
  if (macro == "env") return {"/usr/bin/env"};
  if (macro == "interpreter") return {"python"};
  if (macro == "program") return {sweep.program};
  if (macro == "args_json") return {as_json(config)};
  if (macro == "args_json_file") return {dir + "/" + kJsonFile};
  return arguments_for(macro, config);
}

}  // namespace

bool reads_environment(const Sweep& sweep) {
  return std::ranges::any_of(
      sweep.command, [](const std::string& word) { return word.find(kVariableMacro) != kNowhere; });
}

void set_up_run(const Sweep& sweep, const Params& task, const std::string& dir, Command& command) {
  const Value config = config_of(sweep.parameters, 0, task);
  command.argv.clear();
  for (const std::string& typed : sweep.command) {
    const std::string word = with_variables(typed);
    const bool is_macro = word.starts_with("${") && word.ends_with('}');
    std::ranges::move(
        is_macro ? expand_macro(word.substr(2, word.size() - 3), sweep, config, dir) : Words{word},
        std::back_inserter(command.argv));
  }
  command.env = {{"WANDB_MODE", "offline"},
                 {"WANDB_DIR", dir},
                 {"WANDB_SWEEP_PARAM_PATH", dir + "/" + kConfigFile}};
  command.files = {{kConfigFile, config_file_of(config)}};
  if (std::ranges::count(sweep.command, "${args_json_file}") > 0)
    command.files.emplace_back(kJsonFile, as_json(config));
}

void adapt_to_launch(const Sweep& sweep, const std::string& dir, Command& command) {
  command.env.emplace_back("WANDB_RUN_ID", fmt::format("{:016x}", digest(dir)).substr(0, 12));
  if (os::variable("WANDB_MODE") == "online") command.env.front().second = "online";
  // Outside a virtual environment, most systems have only python3.
  static const bool has_python = os::find_program("python", os::search_path(), "/").has_value();
  const auto interpreter = std::ranges::find(command.argv, "python");
  if (!has_python && interpreter != command.argv.end() &&
      std::ranges::count(sweep.command, "${interpreter}") > 0)
    *interpreter = "python3";
}

}  // namespace muster::wandb

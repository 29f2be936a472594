#include "formats/jube/workpackage.h"

#include <map>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/scripts.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::jube {
namespace {

constexpr std::string_view kBenchmarkPrefix = "jube_benchmark_";
constexpr std::string_view kWorkpackagePrefix = "jube_wp_";
constexpr size_t kLongestFolderName = 255;

}  // namespace

int64_t Context::id() const { return parse_integer(os::name_of(run_dir)).value_or(0); }

std::string pad_id(int64_t id) { return fmt::format("{:06}", id); }

std::string dir_of(const Context& context, const Workpackage& workpackage) {
  return context.run_dir + "/" + workpackage.folder;
}

std::string work_dir_of(const Context& context, const Workpackage& workpackage) {
  if (workpackage.other_work_dir.empty()) return dir_of(context, workpackage) + "/work";
  return os::normal_path(os::join_path(context.home, workpackage.other_work_dir));
}

void place(const Context& context, Workpackage& workpackage) {
  const StepDefinition& step = context.benchmark.steps[workpackage.step];
  const Scope scope(context, workpackage);
  std::string folder = fmt::format("{}_{}", pad_id(workpackage.id), step.name);
  if (!step.suffix.empty()) {
    folder += '_' + replace_all(expand_path(scope.fill_in(step.suffix)), "/", "_");
  }
  folder.resize(std::min(folder.size(), kLongestFolderName));
  workpackage.other_work_dir = expand_path(scope.fill_in(step.work_dir));
  workpackage.folder = std::move(folder);
}

std::optional<std::string> Scope::operator()(std::string_view name) const {
  const Binding* binding = find_binding(workpackage_.bindings, name);
  if (binding == nullptr) return variable(name);
  return binding->stage == Binding::Stage::kValue ? std::optional(binding->text) : std::nullopt;
}

std::optional<std::string> Scope::variable(std::string_view name) const {
  const StepDefinition& step = context_.benchmark.steps[workpackage_.step];
  std::optional<std::string> value;
  if (name.starts_with(kBenchmarkPrefix)) {
    value = benchmark_variable(name.substr(kBenchmarkPrefix.size()));
  } else if (name.starts_with(kWorkpackagePrefix)) {
    value = workpackage_variable(name.substr(kWorkpackagePrefix.size()));
  } else if (name == "jube_step_name") {
    value = step.name;
  } else if (name == "jube_step_iterations") {
    value = std::to_string(step.iterations);
  } else if (name == "jube_step_cycles") {
    value = std::to_string(step.cycles);
  }
  return value ? std::optional(escape(*value)) : std::nullopt;
}

std::optional<std::string> Scope::benchmark_variable(std::string_view name) const {
  if (name == "name") return context_.benchmark.name;
  if (name == "id") return std::to_string(context_.id());
  if (name == "padid") return pad_id(context_.id());
  if (name == "home") return context_.home;
  if (name == "rundir") return context_.run_dir;
  if (name == "start") return context_.start;
  return std::nullopt;
}

std::optional<std::string> Scope::workpackage_variable(std::string_view name) const {
  if (name == "id") return std::to_string(workpackage_.id);
  if (name == "padid") return pad_id(workpackage_.id);
  if (name == "iteration") return std::to_string(workpackage_.iteration);
  if (name == "cycle") return std::to_string(cycle_);
  if (name == "envstr" || name == "envlist") return exports(name == "envstr");
  const std::vector<StepDefinition>& steps = context_.benchmark.steps;
  for (size_t i = 0; i < workpackage_.parents.size(); ++i) {
    if (name == fmt::format("parent_{}_id", steps[steps[workpackage_.step].depends[i]].name)) {
      return std::to_string(workpackage_.parents[i]);
    }
  }
  if (workpackage_.folder.empty()) return std::nullopt;
  if (name == "abspath") return work_dir_of(context_, workpackage_);
  if (name == "relpath")
    return os::relative_path(work_dir_of(context_, workpackage_), context_.home);
  if (name != "status") return std::nullopt;
  const std::string dir = dir_of(context_, workpackage_);
  if (os::exists(dir + "/done")) return "DONE";
  return os::exists(dir + "/error") ? "ERROR" : "RUNNING";
}

std::string Scope::exports(bool as_commands) const {
  std::map<std::string, std::string> sorted;
  for (const Binding& binding : workpackage_.bindings) {
    if (binding.parameter->is_exported) sorted[binding.name()] = binding.value();
  }
  std::string text;
  for (const auto& [name, value] : sorted) {
    if (!as_commands) {
      text.append(text.empty() ? "" : ",").append(name);
    } else if (value.size() > 1 && value.front() == value.back() &&
               (value.front() == '"' || value.front() == '\'')) {
      text += fmt::format("export {}={}\n", name, value);
    } else {
      text += fmt::format("export {}=\"{}\"\n", name, value);
    }
  }
  return text;
}

bool Scope::is_active(std::string_view condition) const {
  const std::string text = fill_in(condition);
  try {
    return is_true(text);
  } catch (const Error& error) {
    throw Error(fmt::format("the condition '{}' cannot be evaluated: {}", text, error.what()));
  }
}

std::vector<std::string> Scope::variable_names() const {
  std::vector<std::string> names = split_names(
      "jube_benchmark_id jube_benchmark_padid jube_benchmark_name jube_benchmark_home "
      "jube_benchmark_rundir jube_benchmark_start jube_step_name jube_step_iterations "
      "jube_step_cycles jube_wp_cycle jube_wp_id jube_wp_padid jube_wp_iteration jube_wp_relpath "
      "jube_wp_abspath",
      ' ');
  for (const size_t parent : context_.benchmark.steps[workpackage_.step].depends) {
    names.push_back(fmt::format("jube_wp_parent_{}_id", context_.benchmark.steps[parent].name));
  }
  names.insert(names.end(), {"jube_wp_envstr", "jube_wp_envlist"});
  return names;
}

Type type_of_variable(std::string_view name) {
  for (const std::string_view ending : {"_id", "_iteration", "_iterations", "_cycle", "_cycles"}) {
    if (name.ends_with(ending)) return Type::kInt;
  }
  return Type::kString;
}

}  // namespace muster::jube

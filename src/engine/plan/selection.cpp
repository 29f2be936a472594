#include "engine/plan/selection.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"

namespace muster {
namespace {

using python::Value;

std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ',')) items.emplace_back(trim(item));
  }
  return items;
}

std::pair<TaskId, TaskId> parse_id_range(std::string_view text) {
  const size_t dash = text.find('-');
  const int64_t first = parse_integer(text.substr(0, dash)).value_or(0);
  const int64_t last =
      dash == std::string_view::npos ? first : parse_integer(text.substr(dash + 1)).value_or(0);
  if (first < 1 || last < first || last > UINT32_MAX) {
    throw UsageError(fmt::format("'{}' is not the id of a task", text),
                     "give ids as 'muster status' shows them, such as 7 or 3-9");
  }
  return {first, last};
}

std::vector<std::string> state_names() {
  std::vector<std::string> names = {"stale"};
  for (const State state : kStates) names.emplace_back(name_of(state));
  return names;
}

Value value_of(const Param& param) {
  return param.form == Param::Form::kPlain ? Value::from_plain(param.text)
                                           : Value::string(std::string(param.text));
}

class RecordScope : public python::Scope {
 public:
  static std::vector<std::string> built_in_names() {
    return {"id", "step", "state", "stale", "seconds", "attempts", "exit_code"};
  }

  RecordScope(const TaskRecord& task, const std::optional<std::string>& run)
      : task_(task), run_(run) {}

  std::optional<Value> find(std::string_view name) const override {
    if (const auto param = task_.params.find(name)) return value_of(*param);
    if (const auto param = task_.picked.find(name)) return value_of(*param);
    const auto label = task_.params.find(std::string(name) + ".name");
    if (label && label->root() != label->name) return value_of(*label);
    if (const auto metric = task_.metrics ? task_.metrics->find(name) : std::nullopt) {
      return Value::real(*metric);
    }
    if (name == kRunName && run_) return Value::string(*run_);
    if (name == "id") return Value::integer(task_.id);
    if (name == "step") return Value::string(task_.step);
    if (name == "state") return Value::string(std::string(name_of(task_.progress.state)));
    if (name == "stale") return Value::boolean(task_.is_stale());
    if (name == "attempts") return Value::integer(task_.progress.attempts);
    if (name == "exit_code" && task_.outcome && task_.outcome->exit_code) {
      return Value::integer(*task_.outcome->exit_code);
    }
    if (name == "seconds") {
      if (const auto time = task_.duration(os::wall_clock())) return Value::real(to_seconds(*time));
    }
    const size_t figure = std::ranges::find(Usage::kNames, name) - Usage::kNames.begin();
    if (figure < Usage::kNames.size() && task_.outcome && task_.outcome->usage.has(figure)) {
      return Value::real(task_.outcome->usage[figure]);
    }
    lacks_a_name_ = true;
    return std::nullopt;
  }

  bool lacks_a_name() const { return lacks_a_name_; }

 private:
  const TaskRecord& task_;
  const std::optional<std::string>& run_;
  mutable bool lacks_a_name_ = false;
};

}  // namespace

void Vocabulary::add(TaskId id, const std::string& step, const Params& params) {
  last_id = std::max(last_id, id);
  steps.insert(step);
  for (const Param& param : params.all()) {
    names.emplace(param.name);
    names.emplace(param.root());
  }
}

void Vocabulary::add(const std::vector<MetricSpec>& metrics) {
  for (const MetricSpec& metric : metrics) {
    if (!metric.is_wildcard()) names.insert({metric.name, expression_name(metric.name)});
  }
}

void Vocabulary::add(const std::optional<MetricValues>& logged) {
  for (const std::string& name : logged ? logged->names() : std::vector<std::string>())
    names.insert({is_identifier(replace_all(name, ".", "_")) ? name : expression_name(name),
                  expression_name(name)});
}

Selection::Selection(const SelectionText& text) : where_text_(text.where.value_or("")) {
  for (const std::string& range : split_lists(text.ids)) ids_.push_back(parse_id_range(range));
  for (std::string& step : split_lists(text.steps)) steps_.insert(std::move(step));
  for (const std::string& state : split_lists(text.states)) {
    if (std::ranges::count(state_names(), to_lower(state)) == 0) {
      throw UsageError(fmt::format("unknown state '{}'", state), suggest(state, state_names()));
    }
    states_.insert(to_lower(state));
  }
  try {
    if (text.where) where_ = python::Expression::parse(*text.where);
  } catch (const TextError& error) {
    fail(error.offset(), error.length(), error.what(), error.hint());
  }
}

bool Selection::names_id(TaskId id) const {
  return std::ranges::any_of(
      ids_, [&](const auto& range) { return range.first <= id && id <= range.second; });
}

void Selection::check(const Vocabulary& vocabulary) const {
  for (const auto& [first, last] : ids_) {
    if (first <= vocabulary.last_id) continue;
    throw UsageError(fmt::format("there is no task {}", first),
                     fmt::format("the run's ids go from 1 to {}", vocabulary.last_id));
  }
  for (const std::string& step : steps_) {
    if (vocabulary.steps.contains(step)) continue;
    throw UsageError(fmt::format("unknown step '{}'", step),
                     suggest(step, {vocabulary.steps.begin(), vocabulary.steps.end()}));
  }
  if (!where_) return;
  std::vector<std::string> known(vocabulary.names.begin(), vocabulary.names.end());
  std::ranges::copy(RecordScope::built_in_names(), std::back_inserter(known));
  known.insert(known.end(), Usage::kNames.begin(), Usage::kNames.end());
  for (const python::Reference& reference : where_->references()) {
    const std::string& name = reference.path;
    if (std::ranges::count(known, name) > 0 ||
        (name != reference.name && std::ranges::count(known, name + ".name") > 0)) {
      continue;
    }
    fail(reference.offset, reference.path_length, fmt::format("no task has '{}'", name),
         name == "null" ? std::string(python::kNullHint)
                        : suggest(name, known) + " (text needs quotes)");
  }
}

Selection Selection::in_run(std::string name) const {
  Selection selection = *this;
  selection.run_ = std::move(name);
  return selection;
}

bool Selection::admits(const TaskRecord& task) const {
  const bool has_state = states_.empty() || states_.contains(name_of(task.progress.state)) ||
                         (task.is_stale() && states_.contains("stale"));
  return has_state && (ids_.empty() || names_id(task.id)) && admits_step(task.step);
}

bool Selection::meets_condition(const TaskRecord& task) const {
  if (!where_) return true;
  const RecordScope scope(task, run_);
  try {
    return where_->evaluate(scope).truthy();
  } catch (const TextError& error) {
    if (scope.lacks_a_name()) return false;
    fail(error.offset(), error.length(), fmt::format("{}, for task {}", error.what(), task.id),
         error.hint());
  }
}

void Selection::fail(size_t offset, size_t length, const std::string& message,
                     const std::string& hint) const {
  Diagnostics diagnostics;
  const auto file = std::make_shared<SourceFile>(SourceFile{"--where", where_text_});
  diagnostics.error({file, offset, length}, "{}", message).hint(hint);
  throw InputError(std::move(diagnostics));
}

}  // namespace muster
